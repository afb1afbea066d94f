/* Turning rows away as they come, once it is sure that --limit or --percent-limit cuts them. */
#pragma once

#include "base/sort.h"
#include "index/format.h"
#include "query/plan.h"

/* Of one table's rows, or of some of them. Zeroes make it. */
struct cutoff {
	vec_keyed best, spare; /* the keys are the complements of the highest ranks so far */
	uint64_t least_rank;   /* --limit rows have at least this */
	uint64_t offered;      /* the weight of all rows so far */
	size_t cut_count;
	struct pidx_weight cut_weight;
};

typedef VEC(struct cutoff) cutoffs; /* by event */

void cutoffs_deinit(cutoffs *all);
/* Adds what `part` has turned away to `all`, which is as long or else `part` is empty. */
void cutoffs_add(cutoffs *all, const cutoffs *part);
MUST struct pidx_error *cutoff_note(struct cutoff *cutoff, size_t limit, uint64_t rank);

static inline bool plan_cuts_rows(const struct plan *plan)
{
	return plan->query.limit || plan->query.percent_limit > 0;
}

/* The first row is always admitted, and so is any that ties with the last that is shown. */
static inline MUST struct pidx_error *cutoff_offer(struct cutoff *cutoff, const struct plan *plan,
						   uint64_t rank, struct pidx_weight weight,
						   bool *admitted)
{
	*admitted = rank >= cutoff->least_rank &&
		    100 * (double)rank >= plan->query.percent_limit * (double)cutoff->offered;
	cutoff->offered += plan_weigh(plan, weight);
	if (*admitted)
		return plan->query.limit && rank > cutoff->least_rank
			       ? cutoff_note(cutoff, plan->query.limit, rank)
			       : NULL;
	cutoff->cut_count++;
	weight_add(&cutoff->cut_weight, weight);
	return NULL;
}
