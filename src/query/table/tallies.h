/* A second pass over the samples of the rows that are shown: for --stats, and for their periods. */
#pragma once

#include "query/model/measure.h"
#include "query/table/grouping.h"

/* `rows` is how many of the sums are marked as shown. */
MUST struct pidx_error *tallies_of_field(struct tallies *tallies, const struct grouping *grouping,
					 const row_sums *sums, size_t rows, struct arena *arena);
MUST struct pidx_error *tallies_of_periods(struct tallies *tallies, const struct grouping *grouping,
					   const row_sums *sums, size_t rows, struct arena *arena);

/* The statistics of system calls come with the number of those that failed. */
static inline bool tallies_count_errors(const struct plan *plan)
{
	return plan->query.stats && plan->query.rows == PIDX_ROWS_SYSCALLS;
}
