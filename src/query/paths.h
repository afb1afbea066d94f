/* Stacks spelled out as labels, in the order and with the merging that the query asks for. */
#pragma once

#include "query/labels.h"
#include "query/stacks.h"

struct path {
	const uint32_t *labels;
	uint32_t length;
	uint32_t group; /* scratch space for trees.c */
	struct pidx_weight weight;
};

/* Fills one path for each sum. The labels are kept in the report's memory. */
MUST struct pidx_error *paths_make(struct report *report, const struct labels *labels,
				   const struct stacks *stacks, struct path *paths);
