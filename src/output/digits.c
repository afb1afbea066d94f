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

char *spell_large_number(char *to, uint64_t number)
{
	const uint64_t eight = powers_of_ten[8];
	uint64_t high = number / eight, top = high >= eight ? high / eight : high;

	to = spell_padded(to, (uint32_t)top, count_digits(top));
	if (high >= eight)
		to = spell_padded(to, (uint32_t)(high % eight), 8);
	return spell_padded(to, (uint32_t)(number % eight), 8);
}

/* Eight characters. Each step spreads the bits of all lanes. */
static inline uint64_t spell_half(uint32_t number)
{
	const uint64_t ones = 0x0101010101010101;
	uint64_t lanes = (number | (uint64_t)number << 16) & 0x0000ffff0000ffff;

	lanes = (lanes | lanes << 8) & 0x00ff00ff00ff00ff;
	lanes = (lanes | lanes << 4) & 15 * ones;
	return lanes + '0' * ones + ((lanes + 6 * ones) >> 4 & ones) * ('a' - '0' - 10);
}

char *spell_address(char *to, uint64_t number, char filler)
{
	const uint64_t fillers = 0x0101010101010101ULL * (uint8_t)filler;
	unsigned digits = 16 - (unsigned)__builtin_clzll(number | 1) / 4;
	uint64_t high = digits > 8 ? UINT64_MAX >> 8 * (16 - digits) : 0,
		 low = UINT64_MAX >> 8 * (digits < 8 ? 8 - digits : 0);

	high = htobe64((spell_half((uint32_t)(number >> 32)) & high) | (fillers & ~high));
	low = htobe64((spell_half((uint32_t)number) & low) | (fillers & ~low));
	return mempcpy(mempcpy(to, &high, sizeof(high)), &low, sizeof(low));
}

static inline __attribute__((always_inline)) void put_digits(struct text *text, uint64_t number,
							     unsigned decimals, size_t width)
{
	uint64_t whole = decimals ? number / powers_of_ten[decimals] : number;
	size_t length = width ? count_digits(whole) + decimals + !!decimals : 0;
	char *next = text_room(text, width + NUMBER_ROOM);

	if (!next)
		return;
	for (size_t done = 0; length + done < width; done += 8)
		memcpy(next + done, "        ", 8); // NOLINT(bugprone-not-null-terminated-result)
	next = spell_number(next + (width > length ? width - length : 0), whole);
	if (decimals) {
		*next = '.';
		next = spell_padded(next + 1, (uint32_t)(number - whole * powers_of_ten[decimals]),
				    decimals);
	}
	text_end_at(text, next);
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
	char *start = text_room(text, length + NUMBER_ROOM);

	if (!start)
		return;
	text->size += length;
	if (length > 16)
		memset(start, filler, length - 16);
	spell_address(start + (length > 16 ? length - 16 : 0), number, filler);
	if (length < 16)
		memmove(start, start + 16 - length, length);
}

void put_fixed(struct text *text, uint64_t number, unsigned decimals)
{
	put_digits(text, number, decimals, 0);
}

void put_seconds(struct text *text, uint64_t nanoseconds, unsigned decimals, size_t width)
{
	/* The usual one gets constant divisors. */
	if (decimals == 6)
		put_digits(text, nanoseconds / 1000, 6, width);
	else
		put_digits(text, nanoseconds / powers_of_ten[9 - decimals], decimals, width);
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
