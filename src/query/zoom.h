/* The stacks that begin with the frames of --zoom. */
#pragma once

#include "query/strands.h"

/* Both are empty without --zoom. Equal texts have equal numbers. */
struct zoom {
	vec_u32 wanted, text_of_label;
};

/* `zoom` starts as zeroes. The report has its labels. */
MUST struct pidx_error *zoom_init(struct zoom *zoom, const struct report *report);
void zoom_deinit(struct zoom *zoom);

static inline bool zoom_holds(const struct zoom *zoom, uint32_t head, struct spelling spelling,
			      bool root_first)
{
	size_t heads = zoom->wanted.count && head != NO_HEAD;

	if (zoom->wanted.count > heads + spelling.count ||
	    (heads && zoom->text_of_label.at[head] != zoom->wanted.at[0]))
		return false;
	/* Stacks differ most far from the root. */
	for (size_t i = zoom->wanted.count - heads; i--;)
		if (zoom->text_of_label
			    .at[spelling.steps[root_first ? i : spelling.count - 1 - i].label] !=
		    zoom->wanted.at[heads + i])
			return false;
	return true;
}
