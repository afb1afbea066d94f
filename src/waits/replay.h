/* From the evidence to the schedule: a function of nothing else. */
#pragma once

#include "waits/schedule.h"

/* Rewrites the tids of tracepoints in the evidence as the samples spell them. */
MUST struct pidx_error *schedule_replay(struct evidence *evidence, unsigned jobs,
					struct schedule *out);
void schedule_deinit(struct schedule *schedule);
