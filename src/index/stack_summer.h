/* Adding rows up by stack and group, on several threads, into bins. */
#pragma once

#include "base/crew.h"
#include "index/stack_bins.h"

/* Zeroes, but for the first part. */
struct stack_summer {
	struct pidx_index *index;
	struct stack_bins *bins; /* a sum's tag is its group */
	struct jobs jobs;
	bool by_path;	     /* otherwise a sum has the number of its stack */
	const uint8_t *kept; /* a bit for each of those numbers; NULL for all */

	size_t recent_count;
	struct recent_stacks *workers[PARALLEL_MAX];
};

/* Some rows of a block. Groups are below UINT32_MAX. */
struct grouped_rows {
	const struct block *block;
	const uint16_t *rows;
	size_t count;
	const uint32_t *groups; /* of each; NULL if all have the next */
	uint32_t group;
};

/* Also makes the bins, which start as zeroes. About that many rows will be added. */
MUST struct pidx_error *stack_summer_begin(struct stack_summer *summer, uint64_t rows);
MUST struct pidx_error *stack_summer_add(struct stack_summer *summer, unsigned worker,
					 struct grouped_rows rows);
/* The bins are complete after this. */
MUST struct pidx_error *stack_summer_end(struct stack_summer *summer);
void stack_summer_deinit(struct stack_summer *summer);
