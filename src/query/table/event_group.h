/* --group and --ratio: the rows of all events in one table. */
#pragma once

#include "query/model/measure.h"
#include "query/table/tables.h"

/*
 * `group` starts as zeroes. Replaces the tables' sums by one for each key, which is the first
 * event's, and keeps the weights of all events in the order of those.
 */
MUST struct pidx_error *event_group_merge(struct event_group *group, struct tables *tables);
/* Says what the events weigh, and what the ratios are, over all sums. Then keeps the weights of the
 * shown rows, in their order.
 */
MUST struct pidx_error *event_group_finish(struct event_group *group, const row_sums *sums,
					   struct pidx_table *table, struct arena *arena);
void event_group_deinit(struct event_group *group);
