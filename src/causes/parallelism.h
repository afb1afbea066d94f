/* How many of the recorded threads were on a CPU at each moment. */
#pragma once

#include "base/crew.h"
#include "causes/timelines.h"

enum {
	STEPS_AT_ONCE = 8 /* a lookup compares so many without a branch, and more only in a burst */
};

/* Of one recording. A step is the start or the end of a run. Zeroes make an empty one. */
struct parallelism {
	uint64_t first_time, span;
	size_t count;
	uint64_t *steps;   /* in rising order: the time from `first_time`, above a 1 for a start */
	uint32_t *running; /* after each step */
	unsigned shift;	   /* of a time from `first_time`, to give its bucket */
	uint32_t *firsts;  /* the first step of each bucket, and then the count */
};

typedef VEC(struct parallelism) vec_parallelism;

/* Needs the blocks of GROUP_OTHER. */
MUST struct pidx_error *parallelism_count(const struct timelines *timelines,
					  struct parallelism *out);
/* `option` is for the error, if there are no switches. */
MUST struct pidx_error *parallelism_read(struct pidx_index *stored, const char *option,
					 struct jobs jobs, struct parallelism *out);
void parallelism_deinit(struct parallelism *parallelism);
void parallelisms_deinit(vec_parallelism *all);

static inline uint64_t parallelism_at(const struct parallelism *parallelism, uint64_t time)
{
	time -= parallelism->first_time;
	if (time >= parallelism->span)
		return 0;
	const uint32_t *first = &parallelism->firsts[time >> parallelism->shift];
	const uint64_t *steps = parallelism->steps, latest = time << 1 | 1;
	size_t before = first[0];

#pragma GCC unroll 8
	for (size_t i = 0; i < STEPS_AT_ONCE; i++)
		before += steps[first[0] + i] <= latest;
	if (before - first[0] == STEPS_AT_ONCE)
		before += COUNT_BEFORE(steps + before, first[1] - before, step, *step <= latest);
	return before ? parallelism->running[before - 1] : 0;
}

/* Its own thread was running, whatever the switches around it say. */
static inline uint64_t parallelism_of_sample(const struct parallelism *parallelism, uint64_t time)
{
	uint64_t running = parallelism_at(parallelism, time);

	return running ? running : 1;
}
