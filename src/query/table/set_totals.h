/*
 * A cut table of --children by pid or tid, among many threads. Each thread has few samples of each
 * stack, so a pass over the tree of stacks would be made for every thread, and leave millions of
 * sums. Here each stack's codes are listed once, and a thread's rows are finished one by one.
 */
#pragma once

#include "query/table/grouping.h"

bool set_totals_apply(const struct grouping *grouping);
/* As grouping_sum_uncut. It sets `has_totals`. */
MUST struct pidx_error *set_totals_sum(struct grouping *grouping, const struct thread_sets *sets,
				       row_sums *out);
