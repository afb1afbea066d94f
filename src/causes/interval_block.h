/* One block of the stored rows of --wall, read in place as intervals. */
#pragma once

#include "index/reader.h"
#include "waits/wait_rows.h"

#define READS(column) (1U << (column))

/* A column in which only some rows have a value. */
struct sparse_column {
	struct column numbers;		   /* of the rows that have one */
	uint64_t present[BLOCK_ROWS / 64]; /* a bit for each row */
	uint16_t before[BLOCK_ROWS / 64];  /* how many bits are set before each of those words */
};

struct interval_block {
	uint32_t number; /* in its index */
	size_t rows;
	struct column columns[COLUMNS];
	struct column flags;
	const struct sparse_column
		*wakers[WAIT_COLUMNS]; /* NULL if no row has it, or it is unread */
};

/* `reads` is a sum of READS(WAIT_WAKER_TIMELINE) and the like. The arena is the thread's own. */
MUST struct pidx_error *interval_block_open(struct pidx_index *wall, uint32_t number,
					    unsigned reads, struct arena *arena,
					    struct interval_block *out);
/* False unless `present` has a 1 for each of the numbers. It has at most BLOCK_ROWS rows. */
bool sparse_column_init(struct sparse_column *out, const struct column *present,
			const struct column *numbers);
struct interval interval_block_read(const struct interval_block *block, size_t row);

static inline MUST struct pidx_error *timelines_malformed(const struct pidx_index *index)
{
	return index_damaged(index, "the timelines are malformed");
}

static inline uint64_t sparse_column_at(const struct sparse_column *column, size_t row,
					uint64_t otherwise)
{
	if (!column || !(column->present[row / 64] >> row % 64 & 1))
		return otherwise;
	uint64_t earlier = column->present[row / 64] & ((1ULL << row % 64) - 1);

	return column_at(&column->numbers,
			 column->before[row / 64] + (size_t)__builtin_popcountll(earlier));
}

/* Faster, for each row in turn. `*taken` starts at 0. */
static inline uint64_t sparse_column_next(const struct sparse_column *column, size_t row,
					  size_t *taken, uint64_t otherwise)
{
	if (!column)
		return otherwise;
	/* After the last number comes the padding. No branch could guess which rows have one. */
	uint64_t has = column->present[row / 64] >> row % 64 & 1,
		 number = column_at(&column->numbers, *taken);

	*taken += has;
	return otherwise ^ ((otherwise ^ number) & -has);
}

static inline uint64_t interval_start(const struct interval_block *block, size_t row)
{
	return column_at(&block->columns[COLUMN_TIME], row);
}

static inline uint64_t interval_end(const struct interval_block *block, size_t row)
{
	return interval_start(block, row) + column_at(&block->columns[COLUMN_PERIOD], row);
}

static inline uint64_t interval_timeline(const struct interval_block *block, size_t row)
{
	return column_at(&block->columns[COLUMN_ORDER], row);
}

static inline uint8_t interval_state(const struct interval_block *block, size_t row)
{
	uint8_t state = column_at(&block->flags, row) & 7;

	return state < THREAD_STATES ? state : STATE_UNKNOWN;
}

static inline uint8_t interval_waker_kind(const struct interval_block *block, size_t row)
{
	return column_at(&block->flags, row) >> WAIT_WAKER_KIND_SHIFT & 7;
}

/* A timeline, or NO_TIMELINE. */
static inline uint32_t interval_waker(const struct interval_block *block, size_t row)
{
	return (uint32_t)sparse_column_at(block->wakers[WAIT_WAKER_TIMELINE], row, NO_TIMELINE);
}
