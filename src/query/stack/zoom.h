/* The stacks that begin with the frames of --zoom, and the weights of those frames. */
#pragma once

#include "query/stack/strands.h"

struct label_texts {
	uint32_t plain, with_binary, exact;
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
	const struct label_texts *texts = &zoom->of_label.at[label];
	uint32_t wanted = zoom->wanted.at[step];

	return texts->plain == wanted || texts->with_binary == wanted || texts->exact == wanted;
}

/* How many of the zoom's frames a stack begins with, if it is known to begin with `depth`. */
static inline size_t zoom_depth(const struct zoom *zoom, uint32_t head, struct spelling spelling,
				bool root_first, size_t depth)
{
	size_t heads = head != NO_HEAD;

	for (; depth < zoom->wanted.count && depth < heads + spelling.count; depth++) {
		size_t step = root_first ? depth - heads : spelling.count - 1 - (depth - heads);

		if (!zoom_fits(zoom, depth < heads ? head : spelling.steps[step].label, depth))
			break;
	}
	return depth;
}
