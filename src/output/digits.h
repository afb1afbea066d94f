/* Numbers as text. These are many times faster than printf. */
#pragma once

#include "base/text.h"

#include <stdint.h>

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
/* With a point before that many of its digits. */
void put_fixed(struct text *text, uint64_t number, unsigned decimals);
/* With the largest unit that leaves a digit before the point. */
void put_duration(struct text *out, uint64_t nanoseconds);
/* Writes the last `count` digits in place, and returns the number that the others make. */
uint64_t spell_digits(char *start, uint64_t number, size_t count);
