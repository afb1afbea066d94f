/* The stored rows of --syscalls, and the breaks that all pairs of events need. */
#pragma once

#include "build/inputs.h"
#include "rows/rows.h"

bool syscalls_apply(const struct inputs *inputs);
/* Leaves *out NULL if the events cannot be paired. */
MUST struct pidx_error *syscalls_make(const struct inputs *inputs, struct pidx_index *samples,
				      struct index_writer *writer, struct rows **out);
MUST struct pidx_error *breaks_write(const struct recording *recording,
				     struct index_writer *writer);
