/* The distinct stacks under the rows that are marked as shown. */
#pragma once

#include "index/stack_bins.h"
#include "query/stack/speller.h"
#include "query/table/grouping.h"

/* In place of a group, with an offset in `aside`. */
#define WITH_ASIDE 0x80000000U

struct stacks {
	/* Options. */
	bool splits_base; /* a group is doubled, plus one for the base, and keeps its own weight */
	bool keeps_sums;  /* for another visit; otherwise a visit frees them as it goes */
	const uint8_t *kept_paths; /* a bit for each that is gathered; NULL for all */
	const bool *skipped_bins;  /* in a visit; NULL for none */

	struct labels labels; /* stacks_gather makes them, unless the caller has */
	/* A sum's tag is its group: its row's `shown` less one, or where stacks begin with their
	 * thread, the item of `of_thread`. */
	struct stack_bins bins;
	pthread_mutex_t lock; /* of `aside` */
	vec_u64 aside; /* only by address: for each sample with some, its group, a count and those
			*/
};

typedef struct pidx_error *stack_visitor(void *context, unsigned worker, uint32_t group,
					 struct pidx_weight weight, struct spelling spelling);

/*
 * `stacks` starts as zeroes, but for its options. The `shown` of `sums` gives a sample's group.
 * Without sums, all selected stacks are gathered, in a group for each event.
 */
MUST struct pidx_error *stacks_gather(struct stacks *stacks, struct legend *legend,
				      const struct grouping *grouping, const row_sums *sums);
/*
 * Spells each out, in parallel and once. A thread meets them depth first, so that each shares most
 * of its steps with the last; with `by_group`, for one group after another.
 */
MUST struct pidx_error *stacks_visit(struct stacks *stacks, bool by_group, stack_visitor *visit,
				     void *context);
void stacks_deinit(struct stacks *stacks);
/* How many threads the gathered stacks are worth. */
struct jobs stacks_jobs(const struct stacks *stacks);

/* In a comparison, the two members of a tree's weight are its two sides. */
static inline struct pidx_weight weight_in_tree(const struct plan *plan, bool in_base,
						struct pidx_weight weight)
{
	if (!plan->compares)
		return weight;
	uint64_t value = plan_weigh(plan, weight);

	return (struct pidx_weight){ .before = in_base ? value : 0, .after = in_base ? 0 : value };
}
