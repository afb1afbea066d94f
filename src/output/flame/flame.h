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
	vec_u32 used, number_plus_one; /* the labels that have numbers; by label */
};

/* `flame` starts as zeroes. */
MUST struct pidx_error *flame_lay_out(struct flame *flame, struct writer *writer);
void flame_deinit(struct flame *flame);
/* Numbers the labels in the order of their first use. */
MUST struct pidx_error *flame_number(struct flame *flame, uint32_t label, uint32_t *number);
/* How many of a branch's children, from the first, are wide enough to be drawn. */
size_t flame_drawn_children(const struct flame *flame, const struct pidx_report *report,
			    const struct pidx_branch *branch);
/* Appends what is said of a frame, such as "3 samples, 75.00%". It is not escaped. */
void flame_put_figures(const struct flame *flame, const struct pidx_report *report,
		       struct pidx_weight weight, struct text *out);
/* Appends the share of the selection that the search matches, without the sign. */
void flame_put_matched(const struct flame *flame, const struct pidx_report *report,
		       struct text *out);

/* Of the frames at that depth, which above a zoom is more than their branch's. */
static inline struct pidx_weight flame_total(const struct pidx_report *report,
					     const struct pidx_branch *branch, size_t depth)
{
	return depth < report->zoom_depth ? report->above_zoom[depth] : branch->total;
}

/* Without the base of a comparison. */
static inline uint64_t flame_weight(const struct pidx_report *report, struct pidx_weight weight)
{
	return report->compares ? weight.after : pidx_weigh(report, weight);
}

/* A comparison is as wide as both sides together, so that what has gone still shows. */
static inline uint64_t flame_breadth(const struct pidx_report *report, struct pidx_weight weight)
{
	return report->compares ? weight.before + weight.after : pidx_weigh(report, weight);
}
