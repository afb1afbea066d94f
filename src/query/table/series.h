/* The weight of each shown row over time. */
#pragma once

#include "query/table/tables.h"

/* The steps of a timeline. */
struct buckets {
	uint64_t first_ns, width_ns; /* from the first sample */
	size_t count;
};

/* Gives each table and each of its rows a series. */
MUST struct pidx_error *series_make(struct tables *tables, struct buckets *steps);
/* After that, once the selection is narrowed to the matches of a search. */
MUST struct pidx_error *series_make_matched(struct tables *tables, const struct buckets *steps);
