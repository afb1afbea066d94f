/* A block of samples as columns. Each column is as narrow as the spread of its values allows. */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"

enum {
	BLOCK_ROWS = 1 << 14
};

enum column_name {
	COLUMN_TIME,
	COLUMN_THREAD,
	COLUMN_CPU, /* plus one; 0 if it was not recorded */
	COLUMN_MODE,
	COLUMN_END, /* why the stack goes no further */
	COLUMN_EVENT,
	COLUMN_SAMPLES,
	COLUMN_PERIOD,
	COLUMN_STACK,
	COLUMN_MAPPING, /* of the sampled address */
	COLUMN_ASIDE,	/* 0, or one more than where its addresses for FRAME_ASIDE begin, root first
			 */
	COLUMNS,
};

struct block_rows {
	size_t count;
	uint64_t values[COLUMNS][BLOCK_ROWS];
	vec_u64 aside;
};

struct column {
	const uint8_t *bytes;
	uint64_t base, mask;
	size_t width;
};

/* Read in place. */
struct block {
	size_t rows;
	struct column columns[COLUMNS];
	struct column aside;
	size_t aside_count;
	uint8_t renumbered_events[2 * BLOCK_ROWS +
				  8]; /* the column, if the block is of a joined index */
};

typedef VEC(uint8_t) vec_u8;

MUST struct pidx_error *block_encode(const struct block_rows *rows, vec_u8 *out);
/* False if the bytes are not a block. The values are not checked. */
bool block_decode(struct bytes bytes, struct block *block);

/* Columns are little-endian and followed by padding, so any width is one load. */
static inline uint64_t column_at(const struct column *column, size_t row)
{
	return column->base +
	       (load_u64(column->bytes + row * column->width, HOST_BIG_ENDIAN) & column->mask);
}

static inline uint64_t block_at(const struct block *block, enum column_name name, size_t row)
{
	return column_at(&block->columns[name], row);
}
