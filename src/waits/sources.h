/* The rows of --wall and --off-cpu, as sources for a query. */
#pragma once

#include "base/crew.h"
#include "index/derived.h"
#include "waits/summary.h"

#define WAITS_NEED                                                                                 \
	"the context switches: record with perf record --switch-events --sample-cpu -g -e cpu-clock -e sched:sched_switch -e sched:sched_waking, or with pidx record --wall"

/* Both leave *out NULL if the recording has no evidence of waits. */
MUST struct pidx_error *waits_open_wall(struct pidx_index *stored, const struct pidx_query *query,
					struct jobs jobs, struct pidx_index **out);
MUST struct pidx_error *waits_open_off_cpu(struct pidx_index *stored,
					   const struct pidx_query *query, struct jobs jobs,
					   struct pidx_index **out);
/* The stored rows are those of --wall. This leaves their first blocks: those of --off-cpu. */
MUST struct pidx_error *waits_keep_off_cpu(struct pidx_index *index,
					   const struct wait_summary *summary);
