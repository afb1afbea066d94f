/* Samples without a time, such as the totals that `perf record --off-cpu` writes at its end. */
#pragma once

#include "index/reader.h"

/* Counts those of a list of events, or of all. It reads only the blocks that hold any. */
MUST struct pidx_error *timeless_count(struct pidx_index *index, const char *events,
				       uint64_t *count);
