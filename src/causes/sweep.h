/*
 * The critical path of a thread: its lifetime, in which each wait is handed to the thread that held
 * it up, and that thread's waits in turn.
 *
 * One sweep through time keeps the chain of waiting threads as a stack. A waker's own wait ends
 * before the wait that it holds up, so each wait is pushed once. The chain at a moment follows from
 * that moment alone, so several threads can each sweep a part of the lifetime.
 */
#pragma once

#include "causes/blockers.h"

#define NO_HOP UINT32_MAX

/* A wait that is handed on. Hops refer to earlier ones. */
struct hop {
	uint32_t outer; /* the hop that led to the waiting thread; NO_HOP for the path's own */
	interval_id wait;
};

/* A part of an interval that is not handed on. */
struct segment {
	uint64_t start, end;
	uint32_t hop; /* the last of the chain that led here, or NO_HOP */
	interval_id interval;
	interval_id own; /* the interval of the path's own thread at that time */
};

/* One thread's. Zeroes but for `blockers`. */
struct sweep {
	const struct blockers *blockers;
	VEC(struct hop) hops;
	VEC(struct segment) segments; /* in time order, and without gaps */

	uint64_t now;
	interval_id own;
	VEC(struct level) chain;
	VEC(struct follower) followers; /* by timeline */
};

void sweep_deinit(struct sweep *sweep);
/*
 * Replaces the hops and segments with a part of the path of `timeline`: the segments that start
 * from `start` on and before `end`, a time within its life. Each call is for a later part.
 *
 * Until a blocker is forked, its parent stands in. A wait stays where it is while no blocker is
 * alive, or if the blocker is itself waiting further up the chain.
 */
MUST struct pidx_error *sweep_part(struct sweep *sweep, uint32_t timeline, uint64_t start,
				   uint64_t end);
