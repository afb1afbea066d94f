/* Numbers stored side by side, each as narrow as the spread of its column allows. */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"

enum {
	WIDEST_UNALIGNED = 56 /* bits that one load holds, wherever they start */
};

/* Read in place. */
struct column {
	const uint8_t *bytes;
	uint64_t base, mask;
	size_t width, count; /* the width is in bits */
};

typedef VEC(uint8_t) vec_u8;

/* Appends a column. columns_end follows the last. */
MUST struct pidx_error *column_encode(const uint64_t *values, size_t count, vec_u8 *out);
/* The same, where the least and the greatest value are known. */
MUST struct pidx_error *column_encode_within(const uint64_t *values, size_t count, uint64_t least,
					     uint64_t most, vec_u8 *out);
MUST struct pidx_error *column_encode_same(uint64_t value, size_t count, vec_u8 *out);
/* The same, for zeroes and so many `ones`, which are packed already: 8 in a byte, lowest first. */
MUST struct pidx_error *column_encode_flags(const uint8_t *bits, size_t count, size_t ones,
					    vec_u8 *out);
MUST struct pidx_error *columns_end(vec_u8 *out);
/* False if the bytes do not begin with that many columns. The values are not checked. */
bool columns_decode(struct bytes bytes, struct column *columns, size_t count);
/* Faster than column_at for all of its values. */
void column_unpack(const struct column *column, uint64_t *out);
/* The same for `count` values from row `first` on, each cut to 32 bits. */
void column_unpack_narrow(const struct column *column, size_t first, size_t count, uint32_t *out);
/* The first row after that one with another value, or else the count. */
size_t column_run_end(const struct column *column, size_t row);
bool column_stays_below(const struct column *column, uint64_t limit);

/* Of flags that are packed 8 in a byte, lowest first. */
static inline bool bit_is_set(const uint8_t *bits, size_t number)
{
	return bits[number / 8] >> number % 8 & 1;
}

/* Columns are little-endian and followed by padding, so any width is one load. */
static inline uint64_t column_bits_at(const struct column *column, uint64_t bit)
{
	return load_u64(column->bytes + bit / 8, HOST_BIG_ENDIAN) >> bit % 8 & column->mask;
}

static inline uint64_t column_at(const struct column *column, size_t row)
{
	return column->base + column_bits_at(column, (uint64_t)row * column->width);
}
