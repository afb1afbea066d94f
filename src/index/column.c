#include "index/column.h"

#include <endian.h>

enum {
	PADDING = 8
};

static struct pidx_error *put_word(vec_u8 *out, uint64_t word)
{
	return vec_append(out, &(uint64_t){ htole64(word) }, sizeof(word));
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
	size_t width = most == least ? 0 : 8 - (size_t)__builtin_clzll(most - least) / 8;

	TRY(put_word(out, count));
	TRY(put_word(out, least));
	TRY(vec_push(out, (uint8_t)width));
	TRY(vec_reserve(out, count * width + PADDING));
	uint8_t *to = out->at + out->count;
	for (size_t i = 0; width && i < count; i++)
		memcpy(to + i * width, &(uint64_t){ htole64(values[i] - least) }, sizeof(uint64_t));
	out->count += count * width;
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
		if (rows > UINT32_MAX || column->width > 8)
			return false;
		column->mask = column->width == 8 ? UINT64_MAX : (1ULL << 8 * column->width) - 1;
		column->bytes = cursor_take_items(&c, rows, column->width);
	}
	return !c.overrun && c.left >= PADDING;
}

bool column_stays_below(const struct column *column, uint64_t limit)
{
	bool beyond = false;

	if (!column->count || (column->base < limit && column->mask < limit - column->base))
		return true;
	for (size_t row = 0; column->width && row < column->count; row++)
		beyond |= column_at(column, row) >= limit;
	return column->width && !beyond;
}
