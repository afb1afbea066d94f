/* How many of the recorded threads were on a CPU at each moment. */
#pragma once

#include "base/sort.h"
#include "waits/timelines.h"

/* Of one recording: from each time, its key, the number that holds until the next. */
typedef vec_keyed parallelism;

typedef VEC(parallelism) vec_parallelism;

/* In both, `out` starts empty. `option` is for the error, if there are no switches. */
MUST struct pidx_error *parallelism_count(const struct timelines *timelines, parallelism *out);
MUST struct pidx_error *parallelism_read(struct pidx_index *stored, const char *option,
					 parallelism *out);
void parallelisms_deinit(vec_parallelism *all);

static inline uint64_t parallelism_at(const parallelism *steps, uint64_t time)
{
	size_t before = COUNT_BEFORE(steps->at, steps->count, step, step->key <= time);

	return before ? steps->at[before - 1].value : 0;
}

/* Its own thread was running, whatever the switches around it say. */
static inline uint64_t parallelism_of_sample(const parallelism *steps, uint64_t time)
{
	uint64_t running = parallelism_at(steps, time);

	return running ? running : 1;
}
