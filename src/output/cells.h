/* Single values, as more than one format writes them. */
#pragma once

#include "output/digits.h"

#include <pidx/query.h>

/* A value that is neither missing nor a string, in full and without a unit. */
void put_value(struct text *out, enum pidx_type type, struct pidx_value value);
/* For a format that has no place for a row's detail: a binary then goes by its path. */
const char *cell_string(const struct pidx_column *column, const struct pidx_row *row,
			struct pidx_value value);
/* The weight that a branch's percentage is of. */
uint64_t branch_base(const struct pidx_report *report, const struct pidx_table *table,
		     const struct pidx_branch *branch);
/* Whether the weights are the lengths of intervals. */
static inline bool weighs_time(const struct pidx_report *report)
{
	return report->has_intervals && !report->weight && !report->weigh_samples;
}

/* A weight: time where the period is time, and otherwise the count. */
void put_amount(const struct pidx_report *report, const struct pidx_table *table, uint64_t amount,
		struct text *out);
void put_amount_changed(const struct pidx_report *report, const struct pidx_table *table,
			uint64_t now, uint64_t before, struct text *out);
