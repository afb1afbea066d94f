/* Adding up what each thread has counted for each frame. */
#pragma once

#include "build/run.h"

/* Appends the sums of the runs' `leaves`. It uses as many threads as there are runs. */
MUST struct pidx_error *leaf_totals_add(const struct run *const *runs, size_t run_count,
					uint32_t frames, frame_totals *out);
