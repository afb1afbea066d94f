/* The records of --switch-events, and those that say where such records are missing. */
#pragma once

#include "base/vec.h"

enum switch_kind {
	SWITCH_IN,
	SWITCH_OUT,
	SWITCH_OUT_PREEMPTED,
	SWITCH_LOST
};

struct switch_record {
	uint64_t time;
	union {
		struct {
			int32_t pid, tid;
		};
		uint64_t lost_since; /* as far as the file's order tells; 0 if it does not */
	};
	int32_t cpu; /* -1 if it was not recorded */
	uint8_t kind;
};

/* Zeroes make an empty one. */
struct switches {
	VEC(struct switch_record) records; /* in file order */
	bool has_switches, has_preemptions, is_cpu_wide;
	/* Of the last record, and of the earliest end of a buffer in this round and the last. */
	uint64_t latest, earliest_end, earliest_end_before;
	bool round_has_records;
};

MUST struct pidx_error *switches_add(struct switches *switches, enum switch_kind kind,
				     uint64_t time, int32_t pid, int32_t tid, int32_t cpu);
/* perf has emptied each CPU's buffer once more. */
void switches_end_round(struct switches *switches);
