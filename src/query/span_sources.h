/* The sources --syscalls, which the build has stored, and --span, which is made for the query. */
#pragma once

#include "base/crew.h"
#include "index/derived.h"

MUST struct pidx_error *syscalls_choose(struct pidx_query *query);
MUST struct pidx_error *syscalls_open(struct pidx_index *stored, const struct pidx_query *query,
				      struct jobs jobs, struct pidx_index **out);
MUST struct pidx_error *span_choose(struct pidx_query *query);
MUST struct pidx_error *span_open(struct pidx_index *stored, const struct pidx_query *query,
				  struct jobs jobs, struct pidx_index **out);
