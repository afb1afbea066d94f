/* The functions that --search matches. */
#pragma once

#include "query/select/functions.h"

/*
 * A text that is part of some function's name, as that is shown, means just itself. Any other is a
 * pattern as for --focus. An inlined copy matches if its function does.
 */
MUST struct pidx_error *functions_by_search(struct pidx_index *index, const char *text,
					    enum pidx_demangle demangle, vec_bool *out);
