/*
 * The critical path of a thread: its lifetime, in which each wait is handed to the thread that held
 * it up, and that thread's waits in turn.
 *
 * One sweep through time keeps the chain of waiting threads as a stack. A waker's own wait ends
 * before the wait that it holds up, so each wait is pushed once, and each interval is passed once.
 */
#pragma once

#include "waits/interval.h"

#define NO_HOP UINT32_MAX

/* A wait that is handed on. Hops refer to earlier ones. */
struct hop {
	uint32_t outer; /* the hop that led to the waiting thread; NO_HOP for the path's own */
	uint32_t wait;	/* an interval */
};

/* A part of an interval that is not handed on. */
struct segment {
	uint64_t start, end;
	uint32_t hop; /* the last of the chain that led here, or NO_HOP */
	uint32_t interval;
	uint32_t own; /* the interval of the path's own thread at that time */
};

/* Zeroes make an empty one. */
struct critical_path {
	VEC(struct hop) hops;
	VEC(struct segment) segments; /* of each thread: in time order, and without gaps */
};

void critical_path_deinit(struct critical_path *path);
/*
 * Appends the path of one timeline. `blockers` has, for each interval, the timeline to which it is
 * handed, or NO_TIMELINE. Until a blocker is forked, its parent stands in. A wait stays where it is
 * while no blocker is alive, or if the blocker is itself waiting further up the chain.
 */
MUST struct pidx_error *critical_path_add(struct critical_path *path,
					  const struct timelines *timelines,
					  const uint32_t *blockers, uint32_t timeline);
