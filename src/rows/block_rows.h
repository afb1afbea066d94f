/* The rows of one block while it is filled: of samples, or of any other set. */
#pragma once

#include "base/value_list.h"
#include "index/block.h"

/* Zeroes make an empty one. */
struct block_rows {
	size_t count;
	/* A cache line more, or the values of a row would all compete for one set of the cache. */
	uint64_t values[COLUMN_ASIDE][BLOCK_ROWS + 8];
	vec_u64 aside;
	struct value_list addresses;
};

void block_rows_deinit(struct block_rows *block);
/* Replaces the contents of `out`, and empties the block. */
MUST struct pidx_error *block_rows_encode(struct block_rows *block, vec_u8 out[HALVES]);

/* Adds the addresses aside of the next row, which are `count` from `all[first]` on. */
static inline MUST struct pidx_error *
block_rows_add_aside(struct block_rows *block, const uint64_t *all, size_t first, size_t count)
{
	vec_u64 *aside = &block->aside;

	TRY(vec_reserve(aside, count));
	TRY(vec_reserve(&block->addresses.values, count));
	for (size_t nth = 0; nth < count; nth++)
		aside->at[aside->count++] = value_list_add(&block->addresses, all[first + nth]);
	return NULL;
}

/* `row` points to any struct with these members. Its addresses aside have been added. */
#define BLOCK_ROWS_ADD(block, row, samples)                                                        \
	do {                                                                                       \
		size_t i_ = (block)->count++;                                                      \
		(block)->values[COLUMN_TIME][i_] = (row)->time;                                    \
		(block)->values[COLUMN_THREAD][i_] = (row)->thread;                                \
		(block)->values[COLUMN_CPU][i_] = (uint32_t)(row)->cpu + 1;                        \
		(block)->values[COLUMN_MODE][i_] = (row)->mode;                                    \
		(block)->values[COLUMN_END][i_] = (row)->end;                                      \
		(block)->values[COLUMN_EVENT][i_] = (row)->event;                                  \
		(block)->values[COLUMN_SAMPLES][i_] = (samples);                                   \
		(block)->values[COLUMN_PERIOD][i_] = (row)->period;                                \
		(block)->values[COLUMN_STACK][i_] = (row)->stack;                                  \
		(block)->values[COLUMN_MAPPING][i_] = (row)->mapping;                              \
		(block)->values[COLUMN_ORDER][i_] = (row)->order;                                  \
		(block)->values[COLUMN_ASIDE_END][i_] = (block)->aside.count;                      \
	} while (0)
