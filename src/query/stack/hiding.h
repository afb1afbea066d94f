/*
 * --show, --hide, --show-dso and --hide-dso. They make an overlay: an index that reads as the one
 * under it, but in which
 *
 * - the leaf of each stack is its innermost frame that is kept,
 * - a frame's chain of inlined calls lacks the hidden functions, and the outermost that is kept
 *   stands as the frame's real function,
 * - a frame with nothing kept has the function "[hidden]", as has the extra frame that is the leaf
 *   of stacks with nothing kept.
 *
 * So tables and filters need not know of hiding, and paths only have to pass over such frames.
 * The stored totals of functions and the lists of blocks by leaf do not hold for an overlay.
 */
#pragma once

#include "index/reader.h"
#include "query/plan.h"

static inline bool hiding_is_wanted(const struct pidx_query *query)
{
	return query->show || query->hide || query->show_dso || query->hide_dso;
}

/* Even after an error, *out is NULL or to be closed, before `index` is. */
MUST struct pidx_error *hiding_open(struct pidx_index *index, const struct plan *plan,
				    struct pidx_index **out);

/* Only of an overlay. */
static inline uint32_t hiding_empty_leaf(const struct pidx_index *overlay)
{
	return (uint32_t)index_count(overlay->underlying, ARRAY_FRAMES);
}

/* Whether stacks leave the frame out. */
static inline bool hiding_drops(const struct pidx_index *index, uint32_t frame)
{
	return index->underlying && frame != hiding_empty_leaf(index) &&
	       index->tables.frames[frame].function ==
		       index->tables.frames[hiding_empty_leaf(index)].function;
}
