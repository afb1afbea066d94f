/* The samples of `perf record --off-cpu`, as rows of waits. They make no timelines. */
#pragma once

#include "index/derived.h"

/* Unless `off_cpu`, with the samples of a clock as running time. *out is NULL without those. */
MUST struct pidx_error *bpf_waits_open(struct pidx_index *stored, bool off_cpu,
				       struct pidx_index **out);
