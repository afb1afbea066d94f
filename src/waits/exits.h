/* A thread's events are closed early in its exit, so the wakings that follow are not recorded. */
#pragma once

#include "base/crew.h"
#include "waits/schedule.h"

/* Gives WAKER_EXIT to the waits without a waker that an exit or an exec accounts for. */
MUST struct pidx_error *exits_explain(const struct evidence *evidence, struct jobs jobs,
				      struct schedule *schedule);
