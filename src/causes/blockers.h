/*
 * Which thread held up each wait. That is its waker, with one exception for programs such as make,
 * which run child processes side by side and are woken by the exit of each.
 *
 * If a thread waits for the exit of a short job, and later for that of a long one which was running
 * all along, a faster short job would have gained it nothing. So the earlier wait goes to the long
 * job too, unless the thread woke one of its descendants in between: the long job may have needed
 * that.
 */
#pragma once

#include "waits/interval.h"

/* A child that is gone this soon after a waking did it on its way out, as by closing a pipe. */
enum {
	LONGEST_EXIT_NS = 10 * 1000 * 1000
};

/* For each interval a timeline, or NO_TIMELINE. `out` starts empty. */
MUST struct pidx_error *blockers_find(const struct timelines *timelines, vec_u32 *out);
