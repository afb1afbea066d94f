#include "query/stack/stacks.h"

/* A thread pays for its start with about this many stacks. */
enum {
	STACKS_PER_JOB = 2000
};

struct visiting {
	struct stacks *stacks;
	const struct legend *legend;
	bool by_group;
	stack_visitor *visit;
	void *context;
	struct visitor {
		struct speller speller;
		struct sorted_bin sorted;
		VEC(struct step) steps;
	} workers[PARALLEL_MAX];
};

void stacks_deinit(struct stacks *stacks)
{
	labels_deinit(&stacks->labels);
	bins_deinit(&stacks->bins);
	vec_deinit(&stacks->aside);
}

static void visiting_deinit(struct visiting *visiting)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		speller_deinit(&visiting->workers[i].speller);
		sorted_bin_deinit(&visiting->workers[i].sorted);
		vec_deinit(&visiting->workers[i].steps);
	}
}

struct jobs stacks_jobs(const struct stacks *stacks)
{
	size_t count = 0;

	for (size_t bin = 0; bin < stacks->bins.count; bin++)
		count += stacks->bins.at[bin].sums.count;
	return jobs_if(count >= STACKS_PER_JOB, stacks->labels.legend->plan->jobs);
}

static struct pidx_error *put_in_aside(const struct legend *legend, struct visitor *visitor,
				       const uint64_t *aside, struct spelling *spelling)
{
	visitor->steps.count = 0;
	TRY(vec_append(&visitor->steps, spelling->steps, spelling->count));
	vec_each(step, &visitor->steps) {
		uint32_t nth = step->label - legend->first_address_label;

		if (step->label < legend->first_address_label)
			continue;
		if (!aside || nth >= aside[1])
			return index_damaged(legend->index, "a sample lacks addresses");
		step->label = (uint32_t)aside[2 + nth];
	}
	*spelling = (struct spelling){ visitor->steps.at, visitor->steps.count, 0 };
	return NULL;
}

static struct pidx_error *visit_bin(void *context, unsigned worker, size_t bin)
{
	struct visiting *visiting = context;
	const struct legend *legend = visiting->legend;
	struct visitor *visitor = &visiting->workers[worker];
	struct stacks *stacks = visiting->stacks;
	uint32_t first = (uint32_t)bin << CHUNK_BITS;
	bool in_base = index_part_of_stack(legend->index, first)->is_base;
	struct spelling spelling;

	if (stacks->skipped_bins && stacks->skipped_bins[bin])
		return NULL;
	TRY(plan_may_go_on(legend->plan));
	TRY(bins_sort(&stacks->bins, bin, visiting->by_group, &visitor->sorted));
	/* What the visitor builds can then use their memory. */
	if (!stacks->keeps_sums)
		vec_deinit(&stacks->bins.at[bin].sums);
	for (struct stack_sum sum; sorted_bin_next(&stacks->bins, &visitor->sorted, &sum);) {
		const uint64_t *aside =
			sum.tag & WITH_ASIDE ? &stacks->aside.at[sum.tag & ~WITH_ASIDE] : NULL;
		uint32_t group = aside ? (uint32_t)*aside : sum.tag;

		TRY(speller_spell(&visitor->speller, &stacks->labels, first + sum.row, &spelling));
		if (stacks->labels.numbers_aside)
			TRY(put_in_aside(legend, visitor, aside, &spelling));
		if (stacks->splits_base)
			group = 2 * group + in_base;
		else
			sum.weight = weight_in_tree(legend->plan, in_base, sum.weight);
		TRY(visiting->visit(visiting->context, worker, group, sum.weight, spelling));
	}
	return NULL;
}

struct pidx_error *stacks_visit(struct stacks *stacks, bool by_group, stack_visitor *visit,
				void *context)
{
	SCOPED(visiting_deinit)
	struct visiting visiting = { .stacks = stacks,
				     .legend = stacks->labels.legend,
				     .by_group = by_group,
				     .visit = visit,
				     .context = context };

	return parallel_for(stacks_jobs(stacks), stacks->bins.count, visit_bin, &visiting);
}
