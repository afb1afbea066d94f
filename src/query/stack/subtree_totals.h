/*
 * The totals of --children for bins in which most paths have weight. The stored frames of such a
 * bin are the nodes of a tree in depth-first order, so the paths through a node are neighbours, and
 * their weight is a difference of two running sums. No loop has a branch for each stack.
 */
#pragma once

#include "query/stack/step_rows.h"

/* By group as stacks_visit gives it, and then by code key. */
struct subtree_totals {
	vec_weight weights;
	vec_bool bins; /* that they cover */
};

/* `out` starts as zeroes, and stays empty if the stacks do not allow this. */
MUST struct pidx_error *subtree_totals_make(const struct step_rows *rows,
					    struct subtree_totals *out);
void subtree_totals_deinit(struct subtree_totals *totals);
