/* From named frames to functions. */
#pragma once

#include "build/frame_table.h"
#include "build/function_table.h"
#include "build/inputs.h"

/* Also points the frames at them. */
MUST struct pidx_error *functions_make(const struct inputs *inputs, struct frame_table *table,
				       struct strings *strings, struct function_table *out);
