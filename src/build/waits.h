/* Deriving the threads' timelines, as the rows of --wall and --off-cpu. */
#pragma once

#include "build/inputs.h"
#include "build/resolved.h"
#include "rows/rows.h"

bool waits_apply(const struct inputs *inputs);
/* Once all samples are resolved. It adds the last stack, for time that has none. */
MUST struct pidx_error *waits_add_blank_stack(struct resolved *resolved);
/* Leaves *out NULL if no thread has a timeline. */
MUST struct pidx_error *waits_make(const struct inputs *inputs, struct pidx_index *samples,
				   struct index_writer *writer, struct rows **out);
