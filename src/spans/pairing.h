/* Pairing each exit with the entry of its thread that it ends. In doubt, there is no pair. */
#pragma once

#include "base/crew.h"
#include "spans/marks.h"

struct pairing_rules {
	/* An exit ends the innermost open entry. Otherwise only the last entry can be open. */
	bool nests;
	/* The events are probes, so those in user space are a uprobe and a uretprobe. */
	bool are_probes;
	/* NULL, or whether an entry's exit may name another call. From any thread. */
	bool (*may_change_call)(const void *context, int32_t pid, const struct mark *entry);
	const void *context;
};

struct pairing_counts {
	uint64_t entries, exits; /* that are in no pair */
	uint64_t in_gaps;	 /* pairs that were given up, since records were lost meanwhile */
};

/* Turns entries into pairs, and uses the runs up. */
MUST struct pidx_error *pairing_run(struct marks *marks, const struct breaks *breaks,
				    const struct pairing_rules *rules, struct jobs jobs,
				    struct pairing_counts *out);
