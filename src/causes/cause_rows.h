/* The rows of --wakers and --critical-path: those of --wall or --off-cpu, with joined stacks. */
#pragma once

#include "base/crew.h"
#include "index/derived.h"

/* Checks the query's `wakers` and `critical_path`, and fills in what they imply. */
MUST struct pidx_error *causes_choose(struct pidx_query *query, bool compares);
/* Even after an error, *out is NULL or to be closed. */
MUST struct pidx_error *causes_open(struct pidx_index *stored, const struct pidx_query *query,
				    struct jobs jobs, struct pidx_index **out);

static inline bool causes_are_wanted(const struct pidx_query *query)
{
	return query->wakers || query->critical_path;
}
