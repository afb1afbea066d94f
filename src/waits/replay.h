/* From the evidence to the schedule: a function of nothing else. */
#pragma once

#include "base/crew.h"
#include "waits/schedule.h"

/* Rewrites the tids of tracepoints in the evidence as the samples spell them. */
MUST struct pidx_error *schedule_replay(struct evidence *evidence, struct jobs jobs,
					struct schedule *out);
void schedule_deinit(struct schedule *schedule);
