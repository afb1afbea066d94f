/* The demangled names of functions. */
#pragma once

#include "build/function_table.h"
#include "build/inputs.h"

MUST struct pidx_error *functions_demangle(const struct inputs *inputs, struct strings *strings,
					   struct function_table *made);
