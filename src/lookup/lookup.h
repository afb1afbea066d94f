/* Where a recording's index is kept, and what may be replaced by one. */
#pragma once

#include "base/text.h"

#include <pidx/index.h>

/* Beside the recording, or else in the user's cache folder, which this makes. */
MUST struct pidx_error *lookup_default_output(const char *recording, struct text *out);
/* Fails unless there is nothing at the path, or an empty file, or an index. */
MUST struct pidx_error *lookup_check_output(const char *path);
/* As pidx_index_for, but blind to files that have turned up. With `has_options` of its own, the
 * caller may replace a stale index that was built with others. */
MUST struct pidx_error *lookup_index(const char *path, bool has_options, struct pidx_index **out);
