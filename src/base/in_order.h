/* A parallel loop whose items are then taken one at a time, in order, by whichever thread is free.
 */
#pragma once

#include "base/parallel.h"

struct ordered_loop {
	size_t count;
	size_t most_ahead; /* items that are made and not taken, before a thread waits */
	parallel_task *make;
	/* It may clear `*wants_more`. After that or an error, no item is begun or taken. */
	struct pidx_error *(*take)(void *context, size_t item, bool *wants_more);
	void *context;
};

MUST struct pidx_error *parallel_in_order(struct jobs jobs, struct ordered_loop loop);
