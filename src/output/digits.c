#include "output/digits.h"

#include <inttypes.h>
#include <math.h>

static inline void put_digits(struct text *text, uint64_t number, unsigned decimals, size_t width)
{
	size_t length = 1;

	for (uint64_t rest = number; rest >= 10; rest /= 10)
		length++;
	length = decimals ? (length > decimals ? length : decimals + 1) + 1 : length;
	if (width > length)
		text_spaces(text, width - length);
	if (text->room - text->size <= length && !text_grow(text, length))
		return;
	char *start = text->bytes + text->size, *next = start + length;

	text->size += length;
	for (unsigned place = 0; next > start; place++, number /= 10) {
		if (decimals && place == decimals)
			*--next = '.';
		*--next = (char)('0' + number % 10);
	}
}

void put_number(struct text *text, uint64_t number, size_t width)
{
	put_digits(text, number, 0, width);
}

void put_signed(struct text *text, int64_t number, size_t width)
{
	if (number < 0)
		text_printf(text, "%*" PRId64, (int)width, number);
	else
		put_number(text, (uint64_t)number, width);
}

void put_change(struct text *text, uint64_t now, uint64_t before)
{
	text_append(text, "-", now < before);
	put_number(text, now < before ? before - now : now - before, 0);
}

void put_hex(struct text *text, uint64_t number, size_t width, char filler)
{
	size_t digits = 16 - (size_t)__builtin_clzll(number | 1) / 4,
	       length = width > digits ? width : digits;

	if (!text_grow(text, length))
		return;
	char *start = text->bytes + text->size;

	text->size += length;
	memset(start, filler, length);
	for (; digits; digits--, number >>= 4)
		start[--length] = "0123456789abcdef"[number & 15];
}

void put_fixed(struct text *text, uint64_t number, unsigned decimals)
{
	put_digits(text, number, decimals, 0);
}

void put_seconds(struct text *text, uint64_t nanoseconds, unsigned decimals, size_t width)
{
	for (unsigned place = decimals; place < 9; place++)
		nanoseconds /= 10;
	put_digits(text, nanoseconds, decimals, width);
}

void put_percent(struct text *text, uint64_t part, uint64_t whole, size_t width)
{
	put_digits(text, whole ? (uint64_t)llrint(10000 * (double)part / (double)whole) : 0, 2,
		   width);
}

void put_duration(struct text *out, uint64_t nanoseconds)
{
	static const char *const units[] = { " us", " ms", " s" };
	uint64_t hundredth = 10;
	size_t unit = 0;

	if (nanoseconds < 1000) {
		put_number(out, nanoseconds, 0);
		text_puts(out, " ns");
		return;
	}
	for (; unit + 1 < COUNT_OF(units) && nanoseconds / hundredth >= 100000; unit++)
		hundredth *= 1000;
	put_fixed(out, nanoseconds / hundredth + (nanoseconds % hundredth >= hundredth / 2), 2);
	text_puts(out, units[unit]);
}
