/* The statistics of many values. They are exact, and only a few of the values get sorted. */
#pragma once

#include "base/sort.h"
#include "query/model/field.h"
#include "query/model/measure.h"

/* Some of the values, as field_ordered gives them. */
struct value_piece {
	const uint64_t *at;
	uint32_t count;
	uint32_t owner; /* the caller's */
};

/* Memory that one thread keeps between calls. Zeroes make it. */
struct statistics_scratch {
	_Alignas(64) vec_u64 counts;
	vec_keyed candidates, spare;
};

void statistics_scratch_deinit(struct statistics_scratch *scratch);
MUST struct pidx_error *statistics_find(const struct field *field, const struct value_piece *pieces,
					size_t piece_count, struct statistics_scratch *scratch,
					struct pidx_value stats[STATISTICS]);
