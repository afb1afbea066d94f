#include "index/column.h"

#include <endian.h>

enum {
	PADDING = 8,
	WIDEST_UNALIGNED = 56 /* bits that one load holds, wherever they start */
};

static struct pidx_error *put_word(vec_u8 *out, uint64_t word)
{
	return vec_append(out, &(uint64_t){ htole64(word) }, sizeof(word));
}

static uint64_t bytes_for(uint64_t count, size_t width)
{
	return (count * width + 7) / 8;
}

/* It writes into the padding too. */
static void pack(const uint64_t *values, size_t count, uint64_t least, size_t width, uint8_t *to)
{
	uint64_t held = 0;

	for (size_t i = 0, bits = 0; width && i < count; i++) {
		held |= (values[i] - least) << bits;
		memcpy(to, &(uint64_t){ htole64(held) }, sizeof(held));
		bits += width;
		to += bits / 8;
		held = width == 64 ? 0 : held >> (bits & WIDEST_UNALIGNED);
		bits %= 8;
	}
}

struct pidx_error *column_encode(const uint64_t *values, size_t count, vec_u8 *out)
{
	uint64_t least = count ? values[0] : 0, most = least;
	bool is_constant =
		count < 2 || memcmp(values, values + 1, (count - 1) * sizeof(*values)) == 0;

	for (size_t i = 0; !is_constant && i < count; i++) {
		least = values[i] < least ? values[i] : least;
		most = values[i] > most ? values[i] : most;
	}
	size_t width = most == least ? 0 : 64 - (size_t)__builtin_clzll(most - least);

	width = width > WIDEST_UNALIGNED ? 64 : width;

	TRY(put_word(out, count));
	TRY(put_word(out, least));
	TRY(vec_push(out, (uint8_t)width));
	size_t size = (size_t)bytes_for(count, width);

	TRY(vec_reserve(out, size + PADDING));
	pack(values, count, least, width, out->at + out->count);
	out->count += size;
	return NULL;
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

bool column_stays_below(const struct column *column, uint64_t limit)
{
	const uint64_t width = column->width, end = width * column->count;
	uint64_t most = 0;

	if (!column->count || (column->base < limit && column->mask < limit - column->base))
		return true;
	for (uint64_t bit = 0; bit < end; bit += width) {
		uint64_t value = column_bits_at(column, bit);

		most = value > most ? value : most;
	}
	return column->base < limit && most < limit - column->base;
}

/* One load serves four narrow values. */
void column_unpack(const struct column *column, uint64_t *out)
{
	const struct column own = *column;
	size_t row = 0;

	for (; own.width <= WIDEST_UNALIGNED / 4 && own.count - row >= 4; row += 4) {
		uint64_t bit = (uint64_t)row * own.width;
		uint64_t word = load_u64(own.bytes + bit / 8, HOST_BIG_ENDIAN) >> bit % 8;

		out[row] = own.base + (word & own.mask);
		out[row + 1] = own.base + ((word >>= own.width) & own.mask);
		out[row + 2] = own.base + ((word >>= own.width) & own.mask);
		out[row + 3] = own.base + (word >> own.width & own.mask);
	}
	for (; row < own.count; row++)
		out[row] = column_at(&own, row);
}
