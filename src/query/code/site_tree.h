/*
 * The selected stacks, cut down to the steps that lie in some functions, and merged into a tree. It
 * is all that is needed to count a sample once for a line or an instruction, however often
 * recursion has put that on the stack.
 */
#pragma once

#include "query/select/functions.h"
#include "query/stack/legend.h"
#include "query/table/grouping.h"

struct site_node {
	struct label_site site;
	uint32_t event;
	uint32_t first, end; /* its number in a depth-first walk, and the end of its subtree's */
	struct pidx_weight self;  /* of the stacks whose leaf it is */
	struct pidx_weight total; /* of those through it */
};

typedef VEC(struct site_node) site_nodes;

/* `functions` has a flag for each. */
MUST struct pidx_error *site_tree_make(struct legend *legend, const struct grouping *grouping,
				       const vec_bool *functions, site_nodes *out);

/*
 * Adds a node to the weights of something that several nodes may belong to. They must come in the
 * order of `first`. `counted` starts as 0, and keeps where the last counted subtree ends.
 */
static inline void site_node_count(const struct site_node *node, struct pidx_weight *self,
				   struct pidx_weight *total, uint32_t *counted)
{
	weight_add(self, node->self);
	if (node->first < *counted)
		return;
	weight_add(total, node->total);
	*counted = node->end;
}
