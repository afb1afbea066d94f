/*
 * Strands that are made only when a tree grows into them, so that what a threshold cuts is never
 * read. A stub stands for the stacks that begin with the same stored frames, which are neighbours
 * in their bin. It has their weight and their next label, which is enough to drop it.
 */
#pragma once

#include "query/stack/stacks.h"
#include "query/stack/strands.h"

/* Zeroes, but for the first two. The labels follow the paths, and the strands go from the root. */
struct stubs {
	struct stacks *stacks;
	struct strands *strands;
	struct wide_sums wide;
	struct stub_worker {
		_Alignas(64) struct sorted_bin sorted;
		vec_u32 frames, offsets;
	} workers[PARALLEL_MAX];
};

/* Gives the strands a walker for each group of each bin. The bins are the stubs' from then on. */
MUST struct pidx_error *stubs_make(struct stubs *stubs);
/* For a walker that has read a stub's labels: gives the stub its first label, or else moves the
 * walker to the strand in full, whose forks are stubs. */
MUST struct pidx_error *stubs_open(struct stubs *stubs, unsigned worker, struct walker *walker);
void stubs_deinit(struct stubs *stubs);

static inline bool walker_ends_stub(const struct walker *walker)
{
	return walker->strand->is_stub &&
	       walker->next == walker->strand->labels + walker->strand->count;
}
