/* The sets of rows that a build makes from the finished samples, and stores beside them. */
#pragma once

#include "build/inputs.h"
#include "rows/rows.h"

/* Everything else has been written, and `summary` describes it. */
MUST struct pidx_error *row_sets_write(const struct inputs *inputs, struct index_summary summary,
				       struct index_writer *writer);
