/* Where an entry and the next exit of its thread may not belong together. */
#pragma once

#include "index/reader.h"

/* Records were lost after `from` and before `until`. */
struct gap {
	uint64_t from, until;
};

/* Zeroes make none. */
struct breaks {
	VEC(struct index_break) of_threads; /* forks and execs, by tid and time */
	VEC(struct index_break) losses;	    /* by CPU and time */
	struct {
		_Atomic uint64_t last, second_last;
	} * before; /* for each loss: the times of its CPU's samples since the loss before */
	VEC(struct gap) gaps; /* in order, and apart */
	bool has_unplaced_losses;
};

MUST struct pidx_error *breaks_read(struct breaks *breaks, struct pidx_index *index);
void breaks_deinit(struct breaks *breaks);
/* From any thread, for every block of samples if there are losses. */
void breaks_see_block(const struct breaks *breaks, const struct block *block);
/* After that. */
MUST struct pidx_error *breaks_find_gaps(struct breaks *breaks);

static inline bool breaks_meet_gap(const struct breaks *breaks, uint64_t entry, uint64_t exit)
{
	size_t past = COUNT_BEFORE(breaks->gaps.at, breaks->gaps.count, gap, gap->until <= entry);

	return past < breaks->gaps.count && breaks->gaps.at[past].from < exit;
}

/* The first of a thread's breaks, or where it would be. */
static inline size_t breaks_of_thread(const struct breaks *breaks, int32_t tid)
{
	return COUNT_BEFORE(breaks->of_threads.at, breaks->of_threads.count, one, one->owner < tid);
}
