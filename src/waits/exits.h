/* A thread's events are closed early in its exit, so the wakings that follow are not recorded. */
#pragma once

#include "waits/schedule.h"

/* Gives WAKER_EXIT to the waits without a waker that an exit or an exec accounts for. */
MUST struct pidx_error *exits_explain(const struct evidence *evidence, unsigned jobs,
				      struct schedule *schedule);
