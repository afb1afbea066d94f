/*
 * The selected rows in time order. Blocks are opened as their times come, so memory follows the
 * number of blocks that overlap and not the size of the recording. Only the merge itself is serial:
 * blocks are read and sorted in parallel, and a batch names its rows without copying them.
 */
#pragma once

#include "base/sort.h"
#include "query/sample_values.h"
#include "query/select/selection.h"

struct part_clock {
	uint64_t shift; /* to the time that all parts share */
	bool has_date;
};

struct open_block {
	atomic_uint holders; /* the merge until it has passed all rows, and each batch with some */
	uint64_t last_batch; /* that has some */
	struct part_clock clock;
	uint64_t *times; /* of the picked rows, shifted */
	struct loaded_fields loaded;
	struct picked picked; /* its rows are in time order */
};

/* Neighbours among the picked rows of a block. */
struct row_range {
	const struct open_block *block;
	uint32_t first, count;
};

/* It keeps its blocks open. Zeroes make it. */
struct row_batch {
	VEC(struct row_range) ranges;
	size_t count;
	VEC(struct open_block *) blocks;
};

/* Zeroes, and then sample_merge_init. */
struct sample_merge {
	const struct selection *selection;
	const vec_field *fields; /* whose values the blocks come with */
	VEC(struct part_clock) clocks;
	vec_keyed waiting; /* blocks, by their first time */
	size_t next_waiting;
	VEC(struct open_block *) ahead; /* the next of those; NULL if it has no picked rows */
	size_t next_ahead;
	VEC(struct merge_source) heap;
	uint64_t batches;
	struct sort_room {
		_Alignas(64) vec_keyed order;
		vec_keyed spare;
	} rooms[PARALLEL_MAX];
};

MUST struct pidx_error *sample_merge_init(struct sample_merge *merge,
					  const struct selection *selection,
					  const vec_field *fields);
void sample_merge_deinit(struct sample_merge *merge);
/* Replaces the batch's rows with the next ones; with none at the end. One thread at a time. */
MUST struct pidx_error *sample_merge_take(struct sample_merge *merge, size_t most,
					  struct row_batch *batch);
void row_batch_deinit(struct row_batch *batch);

/* Samples without a time stay last. */
static inline uint64_t shifted_time(uint64_t time, struct part_clock clock)
{
	return time < PIDX_NO_TIME ? time + clock.shift : time;
}
