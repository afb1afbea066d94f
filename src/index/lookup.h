/* Where a recording's index is kept, and what may be replaced by one. */
#pragma once

#include "base/text.h"

/* Beside the recording, or else in the user's cache folder, which this makes. */
MUST struct pidx_error *lookup_default_output(const char *recording, struct text *out);
/* Fails unless there is nothing at the path, or an empty file, or an index. */
MUST struct pidx_error *lookup_check_output(const char *path);
