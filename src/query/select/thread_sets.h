/* Dividing a scan by threads, so that each set of rows can be summed alone, in a small table. */
#pragma once

#include "query/select/selection.h"

/*
 * Threads that one thread stands for are in one set. A block's rows come process by process, so a
 * set has few slices. `out` starts as zeroes, and stays empty where the rows do not divide well.
 */
MUST struct pidx_error *thread_sets_make(const struct selection *selection, bool each_sample,
					 const vec_u32 *stands_for, struct slice_sets *out);
void slice_sets_deinit(struct slice_sets *sets);
