/* What the installed perf, the kernel and the user's rights allow, found by trying it. */
#pragma once

#include "base/error.h"

enum ability {
	CAN_KERNEL,
	CAN_SCHEDULER,
	CAN_SWITCH_SAMPLES, /* only without CAN_SCHEDULER */
	CAN_SYSCALLS,
	FIRST_OF_OPTIONS, /* those above are events */
	CAN_BUILD_IDS = FIRST_OF_OPTIONS,
	CAN_CLOCK,
	CAN_STACK_COPIES,
	CAN_LARGE_BUFFERS,
	CAN_USER_BUFFERS, /* as large as `ulimit -l` allows; only without CAN_LARGE_BUFFERS */
	CAN_SWITCH_RECORDS,
	ABILITIES
};

struct abilities {
	bool has[ABILITIES];
	char buffer_size[24];  /* for -m, with either kind of buffers */
	bool skips_bpf_events; /* given: perf has --no-bpf-event */
	bool records_nothing;  /* not even cpu-clock; then the options are as they were wanted */
};

/* `has` says at first which are wanted. */
MUST struct pidx_error *abilities_find(struct abilities *abilities);
