/* The steps are dealt into slices of time, which are then sorted side by side. */
#include "causes/parallelism.h"

#include "base/sort.h"

enum {
	MOST_SLICES = 256
};

/* Of one block's steps in one slice. */
struct share {
	uint32_t next;	 /* first how many there are, and then where the next one goes */
	uint32_t starts; /* how many of them */
};

struct counter {
	const struct timelines *timelines;
	struct parallelism *out;
	size_t slices;
	unsigned slice_shift;
	VEC(struct share) shares; /* by block and slice */
	struct slice {
		uint32_t first, running; /* before its first step */
	} bounds[MOST_SLICES + 1];
	struct sorter {
		_Alignas(64) vec_keyed steps;
		vec_keyed spare;
	} sorters[PARALLEL_MAX];
};

static void counter_deinit(struct counter *counter)
{
	vec_deinit(&counter->shares);
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		vec_deinit(&counter->sorters[i].steps);
		vec_deinit(&counter->sorters[i].spare);
	}
}

static inline void deal_step(const struct counter *counter, struct share *shares, uint64_t time,
			     bool is_start)
{
	struct share *share = &shares[time >> counter->slice_shift];

	if (counter->out->steps)
		counter->out->steps[share->next] = time << 1 | is_start;
	share->next++;
	share->starts += is_start;
}

/* Until there is room for the steps, it only counts them. */
static struct pidx_error *deal_block(void *context, unsigned worker, size_t place)
{
	const struct counter *counter = context;
	const struct timelines *timelines = counter->timelines;
	const struct interval_block *block =
		&timelines->blocks.at[timelines->off_cpu_blocks + place];
	struct share *shares = &counter->shares.at[place * counter->slices];
	uint64_t first_time = counter->out->first_time, last_end = UINT64_MAX;

	(void)worker;
	for (size_t row = 0; row < block->rows; row++) {
		uint64_t start = interval_start(block, row) - first_time,
			 end = interval_end(block, row) - first_time;

		if (interval_state(block, row) != STATE_RUNNING)
			continue;
		if (start >= end || end > counter->out->span)
			return timelines_malformed(timelines->wall);
		/* A run goes on through the intervals of its samples. */
		if (start != last_end && last_end != UINT64_MAX)
			deal_step(counter, shares, last_end, false);
		if (start != last_end)
			deal_step(counter, shares, start, true);
		last_end = end;
	}
	if (last_end != UINT64_MAX)
		deal_step(counter, shares, last_end, false);
	return NULL;
}

static void place_shares(struct counter *counter)
{
	struct slice next = { 0 };

	for (size_t slice = 0; slice < counter->slices; slice++) {
		counter->bounds[slice] = next;
		for (size_t i = slice; i < counter->shares.count; i += counter->slices) {
			struct share share = counter->shares.at[i];

			counter->shares.at[i].next = next.first;
			next.first += share.next;
			next.running += 2 * share.starts - share.next;
		}
	}
	counter->bounds[counter->slices] = next;
	counter->out->count = next.first;
}

static struct pidx_error *sort_slice(void *context, unsigned worker, size_t slice)
{
	struct counter *counter = context;
	struct sorter *own = &counter->sorters[worker];
	const struct parallelism out = *counter->out;
	struct slice next = counter->bounds[slice];
	size_t count = counter->bounds[slice + 1].first - next.first,
	       buckets = (size_t)1 << (counter->slice_shift - out.shift);
	uint32_t *firsts = out.firsts + slice * buckets;

	TRY(vec_resize(&own->steps, count));
	for (size_t i = 0; i < count; i++)
		own->steps.at[i] = (struct keyed){ out.steps[next.first + i] >> 1,
						   out.steps[next.first + i] & 1 };
	TRY(sort_keyed(&own->steps, &own->spare));
	vec_each(step, &own->steps) {
		out.steps[next.first] = step->key << 1 | step->value;
		out.running[next.first++] = next.running += 2 * (uint32_t)step->value - 1;
		out.firsts[step->key >> out.shift]++;
	}
	for (size_t bucket = buckets; bucket--;)
		firsts[bucket] = next.first -= firsts[bucket];
	return NULL;
}

static unsigned shift_for(uint64_t span, uint64_t parts)
{
	unsigned shift = 0;

	while (span >> shift >= parts)
		shift++;
	return shift;
}

static void *allocate(size_t count, size_t item_size)
{
	void *memory = calloc(count, item_size);

	if (memory)
		prefer_huge_pages(memory, count * item_size);
	return memory;
}

struct pidx_error *parallelism_count(const struct timelines *timelines, struct parallelism *out)
{
	SCOPED(counter_deinit) struct counter counter = { timelines, .out = out };
	const struct index_summary *summary = &timelines->wall->summary;
	size_t blocks = timelines->blocks.count - timelines->off_cpu_blocks;

	out->first_time = summary->first_time;
	out->span = summary->last_time - summary->first_time + 1;
	if (out->span > INT64_MAX || timelines->rows > INT32_MAX)
		return error_new("%s: the timelines are too long to count the running threads",
				 timelines->wall->path);
	counter.slice_shift = shift_for(out->span, MOST_SLICES);
	counter.slices = (size_t)(out->span >> counter.slice_shift) + 1;
	TRY(vec_resize(&counter.shares, blocks * counter.slices));
	TRY(parallel_for(timelines->jobs, blocks, deal_block, &counter));
	place_shares(&counter);
	out->shift = shift_for(out->span, out->count + MOST_SLICES);
	size_t buckets = counter.slices << (counter.slice_shift - out->shift);

	out->steps = allocate(out->count + STEPS_AT_ONCE, sizeof(*out->steps));
	out->running = allocate(out->count + 1, sizeof(*out->running));
	out->firsts = allocate(buckets + 1, sizeof(*out->firsts));
	if (!out->steps || !out->running || !out->firsts)
		return error_no_memory();
	memset(out->steps + out->count, UINT8_MAX, STEPS_AT_ONCE * sizeof(*out->steps));
	out->firsts[buckets] = (uint32_t)out->count;
	TRY(parallel_for(timelines->jobs, blocks, deal_block, &counter));
	return parallel_for(timelines->jobs, counter.slices, sort_slice, &counter);
}

struct pidx_error *parallelism_read(struct pidx_index *stored, const char *option, struct jobs jobs,
				    struct parallelism *out)
{
	SCOPED(timelines_deinit) struct timelines timelines = { 0 };

	TRY(timelines_open(&timelines, stored, option, jobs));
	TRY(timelines_read_blocks(&timelines, 1 << GROUP_OTHER, 0));
	return parallelism_count(&timelines, out);
}

void parallelism_deinit(struct parallelism *parallelism)
{
	free(parallelism->steps);
	free(parallelism->running);
	free(parallelism->firsts);
}

void parallelisms_deinit(vec_parallelism *all)
{
	vec_each(parallelism, all)
		parallelism_deinit(parallelism);
	vec_deinit(all);
}
