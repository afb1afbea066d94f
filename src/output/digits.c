#include "output/digits.h"

#include <math.h>

static const uint64_t powers_of_ten[] = { 1ULL,
					  10ULL,
					  100ULL,
					  1000ULL,
					  10000ULL,
					  100000ULL,
					  1000000ULL,
					  10000000ULL,
					  100000000ULL,
					  1000000000ULL,
					  10000000000ULL,
					  100000000000ULL,
					  1000000000000ULL,
					  10000000000000ULL,
					  100000000000000ULL,
					  1000000000000000ULL,
					  10000000000000000ULL,
					  100000000000000000ULL,
					  1000000000000000000ULL,
					  10000000000000000000ULL };

/* A bit is worth 1233 / 4096 of a digit. */
static inline size_t count_digits(uint64_t number)
{
	size_t at_least = (size_t)(64 - __builtin_clzll(number | 1)) * 1233 >> 12;

	return at_least + ((number | 1) >= powers_of_ten[at_least]);
}

/* Writes the last `count` digits, and returns the number that the others make. */
static inline uint64_t spell_last(char *start, uint64_t number, size_t count)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";

	for (; count >= 2; count -= 2, number /= 100)
		memcpy(start + count - 2, pairs + number % 100 * 2, 2);
	if (!count)
		return number;
	*start = (char)('0' + number % 10);
	return number / 10;
}

uint64_t spell_digits(char *start, uint64_t number, size_t count)
{
	return spell_last(start, number, count);
}

static inline __attribute__((always_inline)) void put_digits(struct text *text, uint64_t number,
							     unsigned decimals, size_t width)
{
	size_t digits = count_digits(number), whole = digits > decimals ? digits - decimals : 1,
	       length = decimals ? whole + 1 + decimals : whole;

	if (width > length)
		text_spaces(text, width - length);
	if (text->room - text->size <= length && !text_grow(text, length))
		return;
	char *start = text->bytes + text->size;

	text->size += length;
	if (decimals) {
		number = spell_last(start + whole + 1, number, decimals);
		start[whole] = '.';
	}
	spell_last(start, number, whole);
}

void put_number(struct text *text, uint64_t number, size_t width)
{
	put_digits(text, number, 0, width);
}

void put_signed(struct text *text, int64_t number, size_t width)
{
	if (number >= 0) {
		put_number(text, (uint64_t)number, width);
		return;
	}
	size_t length = 1 + count_digits(-(uint64_t)number);

	if (width > length)
		text_spaces(text, width - length);
	text_putc(text, '-');
	put_number(text, -(uint64_t)number, 0);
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
