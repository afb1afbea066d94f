/* Where the branches of a flame graph lie, for the formats that draw one. */
#pragma once

#include "base/vec.h"
#include "output/writer.h"

struct box {
	const struct pidx_branch *branch;
	uint64_t start; /* the breadth to its left */
	size_t depth;	/* of its first frame, from 1 */
};

/* Depth first, and from the left. */
struct flame {
	const struct pidx_table *table; /* NULL without samples */
	VEC(struct box) pending, boxes;
	uint64_t whole;
	size_t rows;
};

/* `flame` starts as zeroes. */
MUST struct pidx_error *flame_lay_out(struct flame *flame, struct writer *writer);
void flame_deinit(struct flame *flame);

/* A comparison is as wide as both sides together, so that what has gone still shows. */
static inline uint64_t flame_breadth(const struct pidx_report *report, struct pidx_weight weight)
{
	return report->compares ? weight.before + weight.after : pidx_weigh(report, weight);
}
