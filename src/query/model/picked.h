/* The rows of one block that a query has selected. */
#pragma once

#include "index/reader.h"

struct picked {
	struct block block;    /* under --weight, its column of periods holds the weights */
	struct column periods; /* as recorded, but for the cutting of intervals */
	struct column uncut_times, uncut_periods;
	const struct index_part *part;
	uint32_t number; /* of the block */
	size_t count;
	bool are_reordered; /* otherwise the rows rise */
	uint16_t rows[BLOCK_ROWS];
	uint32_t
		branches[BLOCK_ROWS]; /* by row, in a block of branches: its number in their list */
	/* By row, and little-endian as columns are: under --weight the weights, and where intervals
	 * are cut, their periods and then their times. */
	uint64_t weights[];
};

enum {
	PICKED_COLUMN_ROOM = BLOCK_ROWS + 1 /* a column is read 8 bytes at a time */
};

static inline uint64_t *picked_cut_periods(struct picked *picked)
{
	return picked->weights;
}

static inline uint64_t *picked_cut_times(struct picked *picked)
{
	return picked->weights + PICKED_COLUMN_ROOM;
}

static inline struct column picked_column(const struct picked *picked, const uint64_t *values)
{
	return (struct column){ .bytes = (const uint8_t *)values,
				.mask = UINT64_MAX,
				.width = 64,
				.count = picked->block.rows };
}

/* Leaves the picked rows that meet a condition in `row`, or in `i`, its place among them. */
#define KEEP(picked, condition)                                                                    \
	do {                                                                                       \
		size_t kept = 0;                                                                   \
		for (size_t i = 0; i < (picked)->count; i++) {                                     \
			__attribute__((unused)) size_t row = (picked)->rows[kept] =                \
				(picked)->rows[i];                                                 \
			kept += (condition);                                                       \
		}                                                                                  \
		(picked)->count = kept;                                                            \
	} while (0)

static inline struct pidx_weight row_weight(const struct block *block, size_t row)
{
	return (struct pidx_weight){ .samples = block_at(block, COLUMN_SAMPLES, row),
				     .period = block_at(block, COLUMN_PERIOD, row) };
}

/* A column's value for each picked row, cut to 32 bits. */
static inline void picked_numbers(const struct picked *picked, enum column_name name,
				  uint32_t *restrict out)
{
	const struct column own = picked->block.columns[name];
	const size_t count = picked->count;

	if (count && !picked->are_reordered &&
	    (size_t)(picked->rows[count - 1] - picked->rows[0]) == count - 1)
		column_unpack_narrow(&own, picked->rows[0], count, out);
	else
		for (size_t i = 0; i < count; i++)
			out[i] = (uint32_t)column_at(&own, picked->rows[i]);
}

/* Of a column, over the picked rows from the place `first` up to `end`. */
static inline uint64_t picked_sum(const struct picked *picked, enum column_name name, size_t first,
				  size_t end)
{
	const struct column own = picked->block.columns[name];
	uint64_t sum = own.base * (end - first);

	for (size_t i = first; own.width && i < end; i++)
		sum += column_bits_at(&own, (uint64_t)picked->rows[i] * own.width);
	return sum;
}

/* Looks up STACK_LEAF or STACK_PATH for each picked row. */
static inline MUST struct pidx_error *picked_stacks(struct pidx_index *index,
						    const struct picked *picked, unsigned column,
						    uint32_t *restrict out)
{
	picked_numbers(picked, COLUMN_STACK, out);
	return index_stacks(index, column, out, picked->count);
}

/* At run time. Needs FRAMES and MAPPINGS. */
static inline uint64_t frame_address(const struct pidx_index *index, uint64_t mapping,
				     uint32_t frame)
{
	return index->tables.frames[frame].offset - index->tables.mappings[mapping].offset +
	       index->tables.mappings[mapping].start;
}

/* The frame in which a sample was taken, even if it is hidden. */
static inline MUST struct pidx_error *sampled_frame(struct pidx_index *index, uint64_t stack,
						    uint32_t *frame)
{
	return index_stack(index_stored(index), stack, STACK_LEAF, frame);
}

static inline MUST struct pidx_error *
sampled_address(struct pidx_index *index, const struct block *block, size_t row, uint64_t *address)
{
	uint32_t frame;

	TRY(sampled_frame(index, block_at(block, COLUMN_STACK, row), &frame));
	*address = frame_address(index, block_at(block, COLUMN_MAPPING, row), frame);
	return NULL;
}
