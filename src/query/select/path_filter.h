/* Which paths have one of some frames. */
#pragma once

#include "query/select/functions.h"

/*
 * Narrows `kept`, which has a bit for each path or is empty for all, to the paths that have one of
 * the marked frames; or unless `matching`, to those that have none.
 */
MUST struct pidx_error *paths_keep(struct pidx_index *index, const struct plan *plan,
				   const bool *frames, bool matching, vec_u8 *kept);
