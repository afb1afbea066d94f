/* Saying what there is, when the filters match nothing. */
#pragma once

#include "base/text.h"
#include "index/reader.h"

#include <pidx/query.h>

/* Errors that name what is at fault, and what there is to choose from. */
MUST struct pidx_error *explain_no_match(struct pidx_index *index, const struct pidx_query *query);
MUST struct pidx_error *explain_no_function(struct pidx_index *index, const char *name);
/* Appends the names that are nearest to one which matches nothing, if any are near. */
MUST struct pidx_error *explain_nearest(struct pidx_index *index, enum pidx_filter filter,
					const char *text, struct text *out);
