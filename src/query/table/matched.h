/* The weight of the selected stacks that have a function which --search matches. */
#pragma once

#include "query/table/series.h"

/* Sets `matched` of each table, and in a timeline its series. The selection stays narrowed. */
MUST struct pidx_error *matched_weigh(struct tables *tables, struct selection *selection,
				      const struct buckets *steps, const vec_bool *matches);
