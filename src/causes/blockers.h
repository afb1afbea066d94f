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

#include "causes/timelines.h"

/* A child that is gone this soon after a waking did it on its way out, as by closing a pipe. */
enum {
	LONGEST_EXIT_NS = 10 * 1000 * 1000
};

/* Zeroes make it. */
struct blockers {
	const struct timelines *timelines;
	VEC(struct relative) relatives; /* by timeline */
	vec_u32 reapers; /* by timeline: the parent of its process, if that is in another */
	VEC(struct block_exits) of_blocks;
	VEC(struct exit_wait) exit_waits; /* by timeline, and then by time */
};

MUST struct pidx_error *blockers_find(struct blockers *blockers, const struct timelines *timelines);
void blockers_deinit(struct blockers *blockers);
/* Of an interval of `timeline`: another timeline, or NO_TIMELINE. */
uint32_t blocker_of(const struct blockers *blockers, uint32_t timeline, interval_id interval);
