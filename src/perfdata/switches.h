/* The records of --switch-events, and those that say where such records are missing. */
#pragma once

#include "base/vec.h"

enum switch_kind {
	SWITCH_IN,
	SWITCH_OUT,
	SWITCH_OUT_PREEMPTED,
	SWITCH_LOST,
	SWITCH_ROUND /* perf has emptied each CPU's buffer once more. It has no time */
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
	bool has_switches, has_preemptions, has_losses, is_cpu_wide;
};

static inline MUST struct pidx_error *switches_add(struct switches *switches,
						   struct switch_record record)
{
	switches->has_switches |= record.kind < SWITCH_LOST;
	switches->has_preemptions |= record.kind == SWITCH_OUT_PREEMPTED;
	switches->has_losses |= record.kind == SWITCH_LOST;
	return vec_push(&switches->records, record);
}

MUST struct pidx_error *switches_append(struct switches *switches, const struct switches *more);
/* After the last record: sets each `lost_since`. */
void switches_date_losses(struct switches *switches);
