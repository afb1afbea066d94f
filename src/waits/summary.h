/* What is stored beside the rows of the timelines, and what it tells the user. */
#pragma once

#include "index/reader.h"
#include "waits/interval.h"

#include <pidx/about.h>

#define WAIT_SUMMARY_KEY "waits"

enum {
	WAITS_HAVE_STACKS = 1,
	WAITS_HAVE_WAKINGS = 2,
	WAITS_HAVE_SAMPLES = 4, /* of an event that running time can be shared by */
	WAITS_ARE_SYSTEM_WIDE = 8,
	WAITS_MISS_CPUS = 16 /* which is then the reason for all DOUBT_NO_RETURN */
};

/* The blocks of the time off the CPU come first. Each is by timeline, and then by time. */
struct wait_summary {
	struct pidx_weight off_cpu;
	uint64_t wall_ns, doubt_ns[DOUBTS];
	uint64_t estimated_returns;
	uint32_t off_cpu_blocks, timelines, flags, unused;
};

/* Of an index that is not joined. Without timelines, *found is false. */
MUST struct pidx_error *wait_summary_read(struct pidx_index *index, bool *found,
					  struct wait_summary *out);

typedef VEC(struct pidx_finding) wait_findings;

/* Appends what is unknown, and why. The texts are in the arena. */
MUST struct pidx_error *wait_summary_explain(const struct wait_summary *summary,
					     struct arena *arena, wait_findings *out);
/* The same in one sentence, for a query of all rows or of those off the CPU. It may be empty. */
MUST struct pidx_error *wait_summary_note(const struct wait_summary *summary, bool off_cpu,
					  struct arena *arena, const char **out);
