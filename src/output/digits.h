/* Numbers as text. These are many times faster than printf. */
#pragma once

#include "base/text.h"

#include <endian.h>
#include <stdint.h>

enum {
	NUMBER_ROOM = 32 /* what spell_number and the like may write to, beyond their digits too */
};

/* The values of the eight digits, the first in the lowest byte. Each step halves all lanes. */
static inline uint64_t eight_digits(uint32_t number)
{
	uint64_t lanes = number / 10000 | (uint64_t)(number % 10000) << 32;
	uint64_t high = lanes * 10486 >> 20 & 0x0000007f0000007f;

	lanes = high | (lanes - high * 100) << 16;
	high = lanes * 103 >> 10 & 0x000f000f000f000f;
	return high | (lanes - high * 10) << 8;
}

static inline char *store_digits(char *to, uint64_t digits, size_t count)
{
	memcpy(to, &(uint64_t){ htole64((digits >> 8 * (8 - count)) | 0x3030303030303030) }, 8);
	return to + count;
}

/* These return the end. This one writes from 1 to 9 digits, with zeroes in front. */
static inline char *spell_padded(char *to, uint32_t number, size_t count)
{
	if (count > 8) {
		*to++ = (char)('0' + number / 100000000);
		return store_digits(to, eight_digits(number % 100000000), 8);
	}
	return store_digits(to, eight_digits(number), count);
}

char *spell_large_number(char *to, uint64_t number);

static inline char *spell_number(char *to, uint64_t number)
{
	if (number >= 100000000)
		return spell_large_number(to, number);
	uint64_t digits = eight_digits((uint32_t)number);

	return store_digits(to, digits, 8 - (size_t)__builtin_ctzll(digits | 1ULL << 56) / 8);
}

static inline char *spell_signed(char *to, int64_t number)
{
	*to = '-';
	return spell_number(to + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number);
}

/* Exactly 16 characters, with `filler` in front. */
char *spell_address(char *to, uint64_t number, char filler);

/* Room for `size` more bytes, or NULL. What is spelled there is kept by text_end_at. */
static inline char *text_room(struct text *text, size_t size)
{
	return text->room - text->size > size || text_grow(text, size) ? text->bytes + text->size
								       : NULL;
}

static inline void text_end_at(struct text *text, const char *end)
{
	text->size = (size_t)(end - text->bytes);
}

/* Right-aligned in `width` columns. */
void put_number(struct text *text, uint64_t number, size_t width);
void put_signed(struct text *text, int64_t number, size_t width);
/* `now` less `before`, which may need 65 bits. */
void put_change(struct text *text, uint64_t now, uint64_t before);
void put_hex(struct text *text, uint64_t number, size_t width, char filler);
/* `decimals` is at most 9. */
void put_seconds(struct text *text, uint64_t nanoseconds, unsigned decimals, size_t width);
/* With two decimals and without the sign; 0.00 of nothing. */
void put_percent(struct text *text, uint64_t part, uint64_t whole, size_t width);
/* With a point before that many of its digits, at most 9. */
void put_fixed(struct text *text, uint64_t number, unsigned decimals);
/* With the largest unit that leaves a digit before the point. */
void put_duration(struct text *out, uint64_t nanoseconds);
