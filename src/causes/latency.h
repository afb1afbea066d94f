/* The rows of --latency: the samples, each with its period divided by the parallelism. */
#pragma once

#include "base/crew.h"
#include "index/derived.h"

/* Even after an error, *out is NULL or to be closed. */
MUST struct pidx_error *latency_open(struct pidx_index *stored, const struct pidx_query *query,
				     struct jobs jobs, struct pidx_index **out);
