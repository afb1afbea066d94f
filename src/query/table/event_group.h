/* --group and --ratio: the rows of all events in one table. */
#pragma once

#include "query/model/measure.h"
#include "query/table/grouping.h"

/*
 * `group` starts as zeroes. Replaces the sums by one for each key, which is the first event's, and
 * keeps the weights of all events in the order of those. `wholes` are by event of the index.
 */
MUST struct pidx_error *event_group_merge(struct event_group *group,
					  const struct selection *selection,
					  const struct pidx_weight *wholes, row_sums *sums,
					  struct arena *arena);
/* The order of two sums by the weights of one event after another. */
int event_group_compare(const struct event_group *group, const struct plan *plan, size_t a,
			size_t b);
/* Says what the ratios are over all sums. Then keeps the weights of the shown rows, in their order.
 */
MUST struct pidx_error *event_group_finish(struct event_group *group, const row_sums *sums,
					   struct pidx_table *table, struct arena *arena);
void event_group_deinit(struct event_group *group);
