#include "causes/parallelism.h"

struct pidx_error *parallelism_count(const struct timelines *timelines, parallelism *out)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };
	uint64_t running = 0;

	vec_each(interval, &timelines->intervals) {
		if (interval->state != STATE_RUNNING)
			continue;
		/* A run goes on through the intervals of its samples. */
		if (out->count && out->at[out->count - 1].key == interval->start)
			out->count--;
		else
			TRY(vec_push(out, (struct keyed){ interval->start, 1 }));
		TRY(vec_push(out, (struct keyed){ interval->end, (uint64_t)-1 }));
	}
	TRY(sort_keyed(out, &spare));
	vec_each(step, out)
		step->value = running += step->value;
	return NULL;
}

struct pidx_error *parallelism_read(struct pidx_index *stored, const char *option, parallelism *out)
{
	SCOPED(index_release) struct pidx_index *wall = NULL;
	SCOPED(timelines_deinit) struct timelines timelines = { 0 };

	TRY(timelines_read(stored, option, &wall, &timelines));
	return parallelism_count(&timelines, out);
}

void parallelisms_deinit(vec_parallelism *all)
{
	vec_each(steps, all)
		vec_deinit(steps);
	vec_deinit(all);
}
