/* The call tree under each of a report's roots. */
#pragma once

#include "query/stack/stubs.h"
#include "query/table/tables.h"

#define NO_TREE UINT32_MAX

/* What trees grow from. */
struct tree_source {
	/* They are closed. The group of each walker is the number of its shown row, or NO_TREE. */
	struct strands *strands;
	struct stubs *stubs; /* NULL if the strands have none */
	bool lacks_cut;	     /* stacks whose first label is below the threshold are left out */
};

MUST struct pidx_error *trees_grow(const struct tables *tables, const struct legend *legend,
				   struct tree_source source);
/* Gathers the stacks of the rows that have roots, and grows their trees. */
MUST struct pidx_error *trees_make(struct tables *tables, struct legend *legend);
/* For the flat and folded modes: each whole chain of a tree becomes a child of its root. */
MUST struct pidx_error *chains_make(const struct tables *tables);

/* In a comparison, a branch is kept if it counts on either side. */
static inline uint64_t tree_weigh(const struct plan *plan, struct pidx_weight weight)
{
	return plan->compares ? weight.before + weight.after : plan_weigh(plan, weight);
}

static inline bool tree_keeps_value(const struct plan *plan, uint64_t value, uint64_t base)
{
	return 100 * (double)value >= plan->graph.threshold * (double)base;
}

static inline bool tree_keeps(const struct plan *plan, struct pidx_weight weight, uint64_t base)
{
	return tree_keeps_value(plan, tree_weigh(plan, weight), base);
}

/* Unless shares are of the parent, a row below the threshold has no branch above it. */
static inline bool tree_may_grow(const struct plan *plan, const struct shown_row *row)
{
	return plan->graph.mode == PIDX_GRAPH_FRACTAL ||
	       tree_keeps(plan, row->root->total, row->base);
}
