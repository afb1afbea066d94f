/* What a frame is called in a tree. Frames with one label are one node. */
#pragma once

#include "base/text.h"
#include "query/stack/legend.h"

#define NO_IDENTITY UINT32_MAX
#define NO_LABEL UINT32_MAX

/* A frame is one step, and one more for each call that is inlined in it; or none, if hidden. */
struct step {
	uint32_t label;
	uint32_t identity; /* what --merge-recursive compares: a function, or a site without one */
};

struct labels {
	/* An option: NULL, or by function whether its steps need sites, where labels go by those.
	 */
	const bool *sited;

	const struct legend *legend;
	VEC(struct step) steps; /* of all frames, each from its real function inwards */
	vec_u32 first_step;	/* of each frame, and then the count of steps */
	vec_u32 only_label; /* of each frame that is one step whatever its callers; else NO_LABEL */
	vec_u32 of_thread;  /* where stacks begin with their thread: the first that has its name */
	vec_u32 drawn_as;   /* by label, plus one; see labels_drawn_as */
	enum pidx_merge merge;
	bool numbers_aside, has_joints;
};

/* With --children and trees, each step has a label of its own, which tells its row. This gives the
 * label that it has in a tree. */
static inline uint32_t labels_drawn_as(const struct labels *labels, uint32_t label)
{
	return label < labels->drawn_as.count && labels->drawn_as.at[label]
		       ? labels->drawn_as.at[label] - 1
		       : label;
}

/*
 * Whether each stack's steps are those of its frames, one or more for each. Stacks that share
 * frames in the stored tree then share steps, and can be handled as one.
 */
bool labels_follow_paths(const struct labels *labels);

/* `labels` starts as zeroes, but for its option. Also adds its sites to the legend. */
MUST struct pidx_error *labels_init(struct labels *labels, struct legend *legend);
void labels_deinit(struct labels *labels);
/* Its name, or else its binary in brackets. */
void label_put_plain(const struct pidx_label *label, struct text *out);
