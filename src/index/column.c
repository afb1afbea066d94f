#include "index/column.h"

#include <endian.h>

enum {
	PADDING = 8
};

static struct pidx_error *put_word(vec_u8 *out, uint64_t word)
{
	return vec_append(out, &(uint64_t){ htole64(word) }, sizeof(word));
}

static uint64_t bytes_for(uint64_t count, size_t width)
{
	return (count * width + 7) / 8;
}

/* `group` values go with each store. It writes into the padding too. */
static inline __attribute__((always_inline)) void pack_groups(const uint64_t *values, size_t count,
							      uint64_t least, size_t width,
							      size_t group, uint8_t *to)
{
	uint64_t held = 0;

	for (size_t i = 0, bits = 0; i < count; i += group) {
		uint64_t word = 0;

		if (count - i >= group) {
#pragma GCC unroll 8
			for (size_t nth = group; nth--;)
				word = (group > 1 ? word << width : 0) | (values[i + nth] - least);
		} else {
			for (size_t nth = count - i; nth--;)
				word = word << width | (values[i + nth] - least);
		}
		held |= word << bits;
		memcpy(to, &(uint64_t){ htole64(held) }, sizeof(held));
		bits += group * width;
		to += bits / 8;
		held = width == 64 ? 0 : held >> (bits & WIDEST_UNALIGNED);
		bits %= 8;
	}
}

static void pack(const uint64_t *values, size_t count, uint64_t least, size_t width, uint8_t *to)
{
	if (width > WIDEST_UNALIGNED / 2)
		pack_groups(values, count, least, width, 1, to);
	else if (width > WIDEST_UNALIGNED / 8)
		pack_groups(values, count, least, width, 2, to);
	else if (width)
		pack_groups(values, count, least, width, 8, to);
}

/* Two at a time, so that no comparison waits for the one before. */
static void find_bounds(const uint64_t *values, size_t count, uint64_t *least, uint64_t *most)
{
	uint64_t low[2] = { values[0], values[count - 1] }, high[2] = { low[0], low[1] };

	for (size_t i = 0; i + 1 < count; i += 2) {
		low[0] = values[i] < low[0] ? values[i] : low[0];
		high[0] = values[i] > high[0] ? values[i] : high[0];
		low[1] = values[i + 1] < low[1] ? values[i + 1] : low[1];
		high[1] = values[i + 1] > high[1] ? values[i + 1] : high[1];
	}
	*least = low[0] < low[1] ? low[0] : low[1];
	*most = high[0] > high[1] ? high[0] : high[1];
}

/* Leaves room for the values after it. */
static struct pidx_error *put_head(size_t count, uint64_t least, size_t width, vec_u8 *out)
{
	TRY(put_word(out, count));
	TRY(put_word(out, least));
	TRY(vec_push(out, (uint8_t)width));
	return vec_reserve(out, (size_t)bytes_for(count, width) + PADDING);
}

struct pidx_error *column_encode_within(const uint64_t *values, size_t count, uint64_t least,
					uint64_t most, vec_u8 *out)
{
	size_t width = most == least ? 0 : 64 - (size_t)__builtin_clzll(most - least);

	width = width > WIDEST_UNALIGNED ? 64 : width;
	TRY(put_head(count, least, width, out));
	pack(values, count, least, width, out->at + out->count);
	out->count += (size_t)bytes_for(count, width);
	return NULL;
}

struct pidx_error *column_encode(const uint64_t *values, size_t count, vec_u8 *out)
{
	uint64_t least = count ? values[0] : 0, most = least;

	if (count > 1 && memcmp(values, values + 1, (count - 1) * sizeof(*values)) != 0)
		find_bounds(values, count, &least, &most);
	return column_encode_within(values, count, least, most, out);
}

struct pidx_error *column_encode_same(uint64_t value, size_t count, vec_u8 *out)
{
	return put_head(count, value, 0, out);
}

struct pidx_error *column_encode_flags(const uint8_t *bits, size_t count, size_t ones, vec_u8 *out)
{
	size_t width = ones && ones < count;

	TRY(put_head(count, ones == count, width, out));
	return vec_append(out, bits, (size_t)bytes_for(count, width));
}

struct pidx_error *columns_end(vec_u8 *out)
{
	return put_word(out, 0);
}

bool columns_decode(struct bytes bytes, struct column *columns, size_t count)
{
	struct cursor c = cursor_over(bytes, HOST_BIG_ENDIAN);

	for (struct column *column = columns; column < columns + count; column++) {
		uint64_t rows = cursor_u64(&c);

		column->count = (size_t)rows;
		column->base = cursor_u64(&c);
		column->width = cursor_u8(&c);
		if (rows > UINT32_MAX || (column->width > WIDEST_UNALIGNED && column->width != 64))
			return false;
		column->mask = column->width == 64 ? UINT64_MAX : (1ULL << column->width) - 1;
		column->bytes = cursor_take(&c, bytes_for(rows, column->width));
	}
	return !c.overrun && c.left >= PADDING;
}

/*
 * Whether the first `groups` times `in_group` values are below a bound that fits their width. With
 * what the bound lacks of a power of two added, any other carries into its neighbour. Each eighth
 * group begins at the same bit of a byte.
 */
static bool groups_stay_below(const struct column *column, size_t in_group, size_t groups,
			      uint64_t bound)
{
	const size_t stride = in_group * column->width, end = groups * stride;
	uint64_t lowest_bits = 0, carries = 0;

	for (size_t i = 0; i < in_group; i++)
		lowest_bits |= 1ULL << i * column->width;
	for (size_t bit = 0; bit < end && bit < 8 * stride; bit += stride) {
		uint64_t addend = (column->mask + 1 - bound) * lowest_bits << bit % 8, all = 0;

		for (size_t at = bit / 8, stop = (end - bit % 8 + 7) / 8; at < stop; at += stride) {
			uint64_t word = load_u64(column->bytes + at, HOST_BIG_ENDIAN);

			all |= (word + addend) ^ word ^ addend;
		}
		carries |= all >> bit % 8;
	}
	return !(carries & lowest_bits << column->width);
}

bool column_stays_below(const struct column *column, uint64_t limit)
{
	if (!column->count || (column->base < limit && column->mask < limit - column->base))
		return true;
	if (column->base >= limit)
		return false;
	size_t in_group = WIDEST_UNALIGNED / column->width,
	       groups = in_group ? column->count / in_group : 0;
	bool below = !groups || groups_stay_below(column, in_group, groups, limit - column->base);

	for (size_t row = groups * in_group; row < column->count; row++)
		below &= column_bits_at(column, (uint64_t)row * column->width) <
			 limit - column->base;
	return below;
}

/* One load serves `group` values. Returns how many rows it has unpacked. */
static inline __attribute__((always_inline)) size_t unpack_groups(struct column own, size_t group,
								  uint64_t *restrict out)
{
	size_t row = 0;

	for (uint64_t bit = 0; own.count - row >= group; row += group, bit += group * own.width) {
		uint64_t word = load_u64(own.bytes + bit / 8, HOST_BIG_ENDIAN) >> bit % 8;

#pragma GCC unroll 8
		for (size_t nth = 0; nth < group; nth++, word >>= own.width)
			out[row + nth] = own.base + (word & own.mask);
	}
	return row;
}

void column_unpack(const struct column *column, uint64_t *out)
{
	const struct column own = *column;
	size_t row = own.width <= WIDEST_UNALIGNED / 8	 ? unpack_groups(own, 8, out)
		     : own.width <= WIDEST_UNALIGNED / 4 ? unpack_groups(own, 4, out)
		     : own.width <= WIDEST_UNALIGNED / 2 ? unpack_groups(own, 2, out)
							 : 0;

	for (; row < own.count; row++)
		out[row] = column_at(&own, row);
}

/* Eight values take whole bytes, so with a constant width every shift is a constant too. */
static inline __attribute__((always_inline)) void unpack_eights(const uint8_t *from, uint32_t base,
								size_t width, size_t eights,
								uint32_t *restrict out)
{
	for (; eights; eights--, from += width, out += 8) {
#pragma GCC unroll 8
		for (size_t nth = 0; nth < 8; nth++)
			out[nth] = base +
				   (uint32_t)(load_u64(from + nth * width / 8, HOST_BIG_ENDIAN) >>
						      nth * width % 8 &
					      ((1ULL << width) - 1));
	}
}

#define WIDTH(width)                                                                               \
	case width:                                                                                \
		unpack_eights(from, (uint32_t)own.base, width, eights, out + i);                   \
		break
#define FOUR_WIDTHS(first)                                                                         \
	WIDTH(first);                                                                              \
	WIDTH((first) + 1);                                                                        \
	WIDTH((first) + 2);                                                                        \
	WIDTH((first) + 3)

void column_unpack_narrow(const struct column *column, size_t first, size_t count, uint32_t *out)
{
	const struct column own = *column;
	size_t i = 0;

	for (; i < count && (first + i) % 8; i++)
		out[i] = (uint32_t)column_at(&own, first + i);
	const uint8_t *from = own.bytes + (first + i) / 8 * own.width;
	size_t eights = (count - i) / 8;

	switch (own.width) {
		FOUR_WIDTHS(0);
		FOUR_WIDTHS(4);
		FOUR_WIDTHS(8);
		FOUR_WIDTHS(12);
		FOUR_WIDTHS(16);
		FOUR_WIDTHS(20);
		FOUR_WIDTHS(24);
	default:
		eights = 0;
	}
	for (i += 8 * eights; i < count; i++)
		out[i] = (uint32_t)column_at(&own, first + i);
}

/* Within a run, each bit equals the one a width further on. */
size_t column_run_end(const struct column *column, size_t row)
{
	const struct column bits = { column->bytes, .mask = (1ULL << WIDEST_UNALIGNED) - 1 };
	const uint64_t width = column->width, end = (column->count - 1) * width;

	for (uint64_t at = row * width; at < end; at += WIDEST_UNALIGNED) {
		uint64_t differing = column_bits_at(&bits, at) ^ column_bits_at(&bits, at + width);

		if (differing) {
			at += (unsigned)__builtin_ctzll(differing);
			return at < end ? (size_t)(at / width) + 1 : column->count;
		}
	}
	return column->count;
}
