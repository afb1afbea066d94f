/* For each thread or process, a value that changes over time. */
#pragma once

#include "perfdata/sideband.h"

enum {
	RECENT_HISTORIES = 256
};

struct period {
	struct moment from, until;
};

static inline bool period_holds(const struct period *period, struct moment moment)
{
	return !moment_before(moment, period->from) && moment_before(moment, period->until);
}

/* It holds from one moment to the next entry's. */
struct history_entry {
	struct moment from;
	uint32_t value, detail;
};

struct history {
	int32_t key;
	uint32_t count;
	uint32_t last; /* in `entries` */
};

/* Zeroes make an empty one. */
struct histories {
	DICT(struct history) all;
	VEC(struct history_entry) entries; /* in order of arrival, and in the end by history */
	vec_u32 owners;			   /* in `all`, by entry; until the end */
	uint32_t recent[RECENT_HISTORIES]; /* in `all`, by the low bits of the key; may be stale */
};

void histories_deinit(struct histories *histories);
/* Makes room for so many entries, which would otherwise be copied as they grow. */
MUST struct pidx_error *histories_expect(struct histories *histories, size_t entries);
/* Entries come in time order. One that is not later than the last of its key replaces that. */
MUST struct pidx_error *histories_add(struct histories *histories, int32_t key,
				      struct history_entry entry);
/* Until the end. NULL if the key has none. */
const struct history_entry *histories_latest(struct histories *histories, int32_t key);
MUST struct pidx_error *histories_end(struct histories *histories);
/* After the end. NULL before the key's first entry. Narrows `*valid` to when the answer holds. */
const struct history_entry *histories_at(const struct histories *histories, int32_t key,
					 struct moment moment, struct period *valid);
