/* The call tree under each of a report's roots. */
#pragma once

#include "query/stack/strands.h"
#include "query/table/tables.h"

#define NO_TREE UINT32_MAX

/* The group of each walker is the number of its shown row, or NO_TREE. The strands are closed. */
MUST struct pidx_error *trees_grow(const struct tables *tables, const struct legend *legend,
				   struct strands *strands);
/* Gathers the stacks of the rows that have roots, and grows their trees. */
MUST struct pidx_error *trees_make(struct tables *tables, struct legend *legend);
/* For the flat and folded modes: each whole chain of a tree becomes a child of its root. */
MUST struct pidx_error *chains_make(const struct tables *tables);

/* In a comparison, a branch is kept if it counts on either side. */
static inline uint64_t tree_weigh(const struct plan *plan, struct pidx_weight weight)
{
	return plan->compares ? weight.before + weight.after : plan_weigh(plan, weight);
}

static inline bool tree_keeps(const struct plan *plan, struct pidx_weight weight, uint64_t base)
{
	return 100 * (double)tree_weigh(plan, weight) >= plan->graph.threshold * (double)base;
}

/* Unless shares are of the parent, a row below the threshold has no branch above it. */
static inline bool tree_may_grow(const struct plan *plan, const struct shown_row *row)
{
	return plan->graph.mode == PIDX_GRAPH_FRACTAL ||
	       tree_keeps(plan, row->root->total, row->base);
}
