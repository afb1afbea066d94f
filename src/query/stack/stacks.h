/* The distinct stacks under the rows that are marked as shown. */
#pragma once

#include "query/stack/speller.h"
#include "query/table/grouping.h"

enum {
	STACK_BINS = 256
};

struct stack_sum {
	uint32_t path;
	uint32_t group; /* its row's `shown` less one; or the label of its thread, where stacks
			   begin with that */
	struct pidx_weight weight;
};

/* One thread's sums, in bins of neighbouring paths. A stack may come more than once. */
struct stack_bins {
	VEC(struct stack_sum) bins[STACK_BINS];
};

struct stacks {
	struct labels labels;
	bool splits_base; /* a group is doubled, plus one for the base, and keeps its own weight */
	bool keeps_sums;  /* for another visit; otherwise a visit frees them as it goes */
	unsigned bin_shift;
	struct stack_bins *gathered[PARALLEL_MAX];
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
