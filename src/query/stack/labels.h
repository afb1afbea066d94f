/* What a frame is called in a tree. Frames with one label are one node. */
#pragma once

#include "base/text.h"
#include "query/stack/legend.h"

#define NO_IDENTITY UINT32_MAX

/* A frame is one step, and one more for each call that is inlined in it; or none, if hidden. */
struct step {
	uint32_t label;
	uint32_t identity; /* what --merge-recursive compares: a function, or a site without one */
};

struct labels {
	const struct legend *legend;
	VEC(struct step) steps; /* of all frames, each from its real function inwards */
	vec_u32 first_step;	/* of each frame, and then the count of steps */
	vec_u32 of_thread;	/* only where stacks begin with their thread's name */
	vec_u32 drawn_as;	/* by label, plus one; see labels_drawn_as */
	bool numbers_aside;
};

/* With --children and trees, each step has a label of its own, which tells its row. This gives the
 * label that it has in a tree. */
static inline uint32_t labels_drawn_as(const struct labels *labels, uint32_t label)
{
	return label < labels->drawn_as.count && labels->drawn_as.at[label]
		       ? labels->drawn_as.at[label] - 1
		       : label;
}

/* `labels` starts as zeroes. Also adds its sites to the legend. */
MUST struct pidx_error *labels_init(struct labels *labels, struct legend *legend);
void labels_deinit(struct labels *labels);
/* Its name, or else its binary in brackets. */
void label_put_plain(const struct pidx_label *label, struct text *out);
