/* The demangled names of functions. */
#pragma once

#include "build/frame_table.h"
#include "build/function_table.h"
#include "build/inputs.h"

MUST struct pidx_error *functions_demangle(const struct inputs *inputs, struct frame_table *table,
					   struct strings *strings, struct function_table *made);
/* Sets the `ada` of the binaries whose frames need it, so that functions_demangle need not. */
MUST struct pidx_error *functions_prepare_demangling(const struct inputs *inputs,
						     struct frame_table *table);
