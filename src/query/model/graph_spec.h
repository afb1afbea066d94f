/* The SPEC of a call graph, as perf report -g takes it. */
#pragma once

#include "base/error.h"

#include <pidx/query.h>

struct graph_spec {
	enum pidx_graph_mode mode;
	enum pidx_graph_value value;
	double threshold;
	uint64_t print_limit; /* of branches under one branch; 0 for all */
	enum graph_key {
		BY_FUNCTION,
		BY_ADDRESS,
		BY_LINE,
		BY_SITE
	} key;
	bool hidden; /* rows only */
	bool root_first;
};

/* Changes what the text names. */
MUST struct pidx_error *graph_spec_parse(const char *text, struct graph_spec *spec,
					 enum pidx_merge *merge);
