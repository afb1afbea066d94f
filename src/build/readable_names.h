/* The demangled names of functions. */
#pragma once

#include "build/frame_table.h"
#include "build/function_table.h"
#include "build/inputs.h"

MUST struct pidx_error *functions_demangle(const struct inputs *inputs, struct frame_table *table,
					   struct strings *strings, struct function_table *made);
/* Does ahead what the names of frames show that to need. It touches only the binaries' `ada`. */
MUST struct pidx_error *functions_prepare_demangling(const struct inputs *inputs,
						     struct frame_table *table);
