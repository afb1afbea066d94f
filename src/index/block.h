/* The values that are stored as columns: blocks of samples, and chunks of stacks and of paths. */
#pragma once

#include "index/column.h"

enum {
	BLOCK_ROWS = 1 << 14,
	CHUNK_BITS = 13,
	CHUNK_ROWS = 1 << CHUNK_BITS,
	DEEPEST_STACK = 1 << 16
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
	/* Few queries need addresses, so the columns from here on are a value of their own. */
	COLUMN_MAPPING,	  /* of the sampled address */
	COLUMN_ORDER,	  /* of samples with one time; it never falls within the recording */
	COLUMN_ASIDE_END, /* its addresses aside begin where those of the row before end */
	COLUMN_ASIDE, /* not by row: for frames with FRAME_ASIDE, root first, a place in the next */
	COLUMN_ADDRESSES, /* not by row */
	COLUMNS,
};

/* The others have a value for each row. */
static inline bool column_is_a_list(size_t name)
{
	return name == COLUMN_ASIDE || name == COLUMN_ADDRESSES;
}

enum block_half {
	HALF_OF_SAMPLES,
	HALF_OF_ADDRESSES, /* which blocks of totals lack */
	HALVES
};

struct block {
	size_t rows;
	struct column columns[COLUMNS];
	/* The column, if the block is of a joined index. */
	uint8_t renumbered_events[2 * BLOCK_ROWS + 8];
};

/* Stacks are numbered as the build met them, so neighbouring samples have neighbouring stacks. */
enum {
	STACK_LEAF,
	STACK_PATH,
	STACK_COLUMNS
};

/*
 * A path is the frames of a stack, root first: some that it shares with an earlier path, and then
 * its own. Paths are numbered in depth-first order, so a pass over them meets each frame once.
 */
enum {
	PATH_PARENT, /* the path that owns the last shared frame */
	PATH_SHARED,
	PATH_FIRST,  /* where its own frames begin. One more row ends those of the last */
	PATH_FRAMES, /* not by row */
	PATH_COLUMNS
};

enum chunk_kind {
	CHUNK_OF_STACKS,
	CHUNK_OF_PATHS,
	CHUNK_KINDS
};

static inline uint64_t block_at(const struct block *block, enum column_name name, size_t row)
{
	return column_at(&block->columns[name], row);
}

static inline uint64_t aside_start(const struct block *block, size_t row)
{
	return row ? block_at(block, COLUMN_ASIDE_END, row - 1) : 0;
}

static inline bool has_aside(const struct block *block, size_t row)
{
	return block_at(block, COLUMN_ASIDE_END, row) != aside_start(block, row);
}

/* A half's columns end where those of the next begin. */
static inline size_t half_first_column(unsigned half)
{
	return half == HALF_OF_SAMPLES	   ? COLUMN_TIME
	       : half == HALF_OF_ADDRESSES ? COLUMN_MAPPING
					   : COLUMNS;
}

static inline size_t chunks_for(uint64_t rows)
{
	return (size_t)((rows + CHUNK_ROWS - 1) >> CHUNK_BITS);
}

static inline size_t chunk_columns(enum chunk_kind kind)
{
	return kind == CHUNK_OF_STACKS ? STACK_COLUMNS : PATH_COLUMNS;
}
