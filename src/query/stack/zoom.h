/* The stacks that begin with the frames of --zoom. */
#pragma once

#include "query/stack/strands.h"

struct label_texts {
	uint32_t plain, with_binary;
};

/* Both are empty without --zoom. Equal texts have equal numbers. */
struct zoom {
	vec_u32 wanted;
	VEC(struct label_texts) of_label;
};

/* `zoom` starts as zeroes. The legend has its labels. */
MUST struct pidx_error *zoom_init(struct zoom *zoom, const struct legend *legend);
void zoom_deinit(struct zoom *zoom);

static inline bool zoom_fits(const struct zoom *zoom, uint32_t label, size_t step)
{
	return zoom->of_label.at[label].plain == zoom->wanted.at[step] ||
	       zoom->of_label.at[label].with_binary == zoom->wanted.at[step];
}

static inline bool zoom_holds(const struct zoom *zoom, uint32_t head, struct spelling spelling,
			      bool root_first)
{
	size_t heads = zoom->wanted.count && head != NO_HEAD;

	if (zoom->wanted.count > heads + spelling.count || (heads && !zoom_fits(zoom, head, 0)))
		return false;
	/* Stacks differ most far from the root. */
	for (size_t i = zoom->wanted.count - heads; i--;)
		if (!zoom_fits(zoom, spelling.steps[root_first ? i : spelling.count - 1 - i].label,
			       heads + i))
			return false;
	return true;
}
