#include "index/block.h"

#include <endian.h>

enum {
	PADDING = 8
};

static struct pidx_error *put_word(vec_u8 *out, uint64_t word)
{
	return vec_append(out, &(uint64_t){ htole64(word) }, sizeof(word));
}

static struct pidx_error *encode_column(const uint64_t *values, size_t count, vec_u8 *out)
{
	uint64_t least = count ? values[0] : 0, most = least;

	for (size_t i = 0; i < count; i++) {
		least = values[i] < least ? values[i] : least;
		most = values[i] > most ? values[i] : most;
	}
	size_t width = most == least ? 0 : 8 - (size_t)__builtin_clzll(most - least) / 8;

	TRY(put_word(out, least));
	TRY(vec_push(out, (uint8_t)width));
	TRY(vec_reserve(out, count * width + PADDING));
	uint8_t *to = out->at + out->count;
	for (size_t i = 0; width && i < count; i++)
		memcpy(to + i * width, &(uint64_t){ htole64(values[i] - least) }, sizeof(uint64_t));
	out->count += count * width;
	return NULL;
}

struct pidx_error *block_encode(const struct block_rows *rows, vec_u8 *out)
{
	out->count = 0;
	TRY(put_word(out, rows->count));
	TRY(put_word(out, rows->aside.count));
	for (size_t name = 0; name < COLUMNS; name++)
		TRY(encode_column(rows->values[name], rows->count, out));
	TRY(encode_column(rows->aside.at, rows->aside.count, out));
	return put_word(out, 0);
}

static bool decode_column(struct cursor *c, uint64_t count, struct column *column)
{
	column->base = cursor_u64(c);
	column->width = cursor_u8(c);
	column->mask = column->width >= 8 ? UINT64_MAX : (1ULL << 8 * column->width) - 1;
	column->bytes = cursor_take_items(c, count, column->width);
	return column->width <= 8;
}

bool block_decode(struct bytes bytes, struct block *block)
{
	struct cursor c = cursor_over(bytes, HOST_BIG_ENDIAN);
	uint64_t rows = cursor_u64(&c), aside = cursor_u64(&c);
	bool sound = rows <= BLOCK_ROWS && aside <= UINT32_MAX;

	block->rows = (size_t)rows;
	block->aside_count = (size_t)aside;
	for (size_t name = 0; name < COLUMNS; name++)
		sound &= decode_column(&c, rows, &block->columns[name]);
	return decode_column(&c, aside, &block->aside) && sound && c.left >= PADDING;
}
