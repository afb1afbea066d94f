#include "query/stack/light_leaves.h"

#include "query/stack/trees.h"

struct sieve {
	struct stacks *stacks;
	const struct plan *plan;
	vec_bool kept; /* by label; empty while they are weighed */
	struct {
		_Alignas(64) vec_u64 weights; /* by label */
	} workers[PARALLEL_MAX];
};

static void sieve_deinit(struct sieve *sieve)
{
	vec_deinit(&sieve->kept);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		vec_deinit(&sieve->workers[i].weights);
}

static struct pidx_error *sift_bin(void *context, unsigned worker, size_t bin)
{
	struct sieve *sieve = context;
	const struct labels *labels = &sieve->stacks->labels;
	vec_u64 *words = &sieve->stacks->bins.at[bin].sums,
		*weights = &sieve->workers[worker].weights;
	const struct column *columns;
	size_t kept = 0;

	if (!words->count)
		return NULL;
	TRY(plan_may_go_on(sieve->plan));
	TRY(index_chunk_of(labels->legend->index, CHUNK_OF_PATHS, (uint32_t)bin << CHUNK_BITS,
			   &columns));
	TRY(vec_resize(weights, legend_count(labels->legend)));
	const struct column starts = columns[PATH_FIRST], frames = columns[PATH_FRAMES];

	for (size_t i = 0, count = words->count; i < count; i++) {
		uint64_t word = words->at[i];
		size_t leaf = (size_t)column_at(&frames,
						(size_t)column_at(&starts, sum_row(word) + 1) - 1);
		uint32_t label = labels->only_label.at[leaf];

		if (label == NO_LABEL)
			label = labels->steps.at[labels->first_step.at[leaf + 1] - 1].label;
		if (sieve->kept.count) {
			words->at[kept] = word;
			kept += sieve->kept.at[label];
		} else {
			weights->at[label] += plan_weigh(
				sieve->plan, sum_unpack(&sieve->stacks->bins.wide, word).weight);
		}
	}
	words->count = sieve->kept.count ? kept : words->count;
	return NULL;
}

struct pidx_error *light_leaves_drop(struct stacks *stacks, const struct tables *tables)
{
	const struct plan *plan = tables->plan;
	SCOPED(sieve_deinit) struct sieve sieve = { stacks, plan, .kept = { 0 } };
	uint64_t least_base = UINT64_MAX;

	vec_each(row, &tables->shown) {
		uint64_t base = plan->graph.mode == PIDX_GRAPH_FRACTAL
					? tree_weigh(plan, row->root->total)
					: row->base;

		least_base = base < least_base ? base : least_base;
	}
	TRY(parallel_for(stacks_jobs(stacks), stacks->bins.count, sift_bin, &sieve));
	TRY(vec_resize(&sieve.kept, legend_count(stacks->labels.legend)));
	for (size_t label = 0; label < sieve.kept.count; label++) {
		uint64_t weight = 0;

		for (size_t i = 0; i < plan->jobs.count; i++)
			if (sieve.workers[i].weights.count)
				weight = add_saturating(weight, sieve.workers[i].weights.at[label]);
		sieve.kept.at[label] = tree_keeps_value(plan, weight, least_base);
	}
	return parallel_for(stacks_jobs(stacks), stacks->bins.count, sift_bin, &sieve);
}
