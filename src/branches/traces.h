/*
 * Counting traces in some part of the code. A trace is a branch and the one after it: the code ran
 * straight from the target of the first to the source of the second.
 */
#pragma once

#include "index/branches.h"
#include "query/select/selection.h"

/* What a branch is to the code in question. One without a role parts its neighbours. */
enum {
	ROLE_FROM_INSIDE = 1,
	ROLE_TO_INSIDE = 2,
	ROLE_SKIPPED = 4 /* as if it had not been recorded */
};

/* Its branch has an end inside. */
struct trace {
	struct {
		uint32_t part, event, branch;
		uint32_t next; /* 0 unless both ends of the straight code are inside */
	} key;
	uint64_t count, mispredicted;
};

typedef DICT(struct trace) traces;

struct traced_part {
	struct branch_store *store; /* NULL if it has no branches */
	vec_u8 roles;		    /* by branch; the first is that of empty entries */
};

/* Zeroes, and then tracer_open. */
struct tracer {
	VEC(struct traced_part) parts;
	traces traces;
};

/* Gives every branch no role, for the caller to change. */
MUST struct pidx_error *tracer_open(struct tracer *tracer, const struct pidx_index *index);
void tracer_deinit(struct tracer *tracer);
/* Over the branch stacks of the selected samples. */
MUST struct pidx_error *tracer_count(struct tracer *tracer, const struct selection *selection);

/* Whether either end is the kernel's. Needs BINARIES. */
bool branch_touches_kernel(const struct branch_store *store, uint32_t branch);
/*
 * Whether a trace's straight code runs forwards within one loaded copy of a binary. `reach` is
 * BRANCH_REACH or BRANCH_DIRECT_REACH, which it must not pass, or BRANCH_COLUMNS for none.
 */
bool trace_runs_straight(const struct branch_store *store, const struct trace *trace,
			 unsigned reach);
