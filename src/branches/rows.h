/*
 * Branches as a source of rows. No row is stored or copied: a block of branches is a block of
 * samples with one place in their branch stacks, so a branch has all that its sample has.
 */
#pragma once

#include "base/crew.h"
#include "index/branches.h"
#include "query/model/picked.h"

#define BRANCHES_NEED                                                                              \
	"branch records, from perf record -b or -j; those of --call-graph lbr are stacks"

/* These are its entry in the table of sources. */
MUST struct pidx_error *branch_rows_open(struct pidx_index *stored, const struct pidx_query *query,
					 struct jobs jobs, struct pidx_index **out);
MUST struct pidx_error *branch_rows_choose(struct pidx_query *query);

/* Fails with PIDX_OUTDATED if the index was built before branches were stored, and would have some.
 */
MUST struct pidx_error *branches_demand(const struct pidx_index *stored);

/* Of a block of branches: leaves the rows whose samples have a branch at its place, and sets
 * their `branches`. */
MUST struct pidx_error *branch_rows_pick(struct picked *picked);
/* Sets out[row] for each picked row to its entry in one of its sample's sequences. */
MUST struct pidx_error *branch_rows_entries(const struct picked *picked, enum sequence_kind kind,
					    uint32_t *out);

/* These read them from the samples, so single branches are never their rows. */
static inline bool view_reads_whole_branch_stacks(enum pidx_view view)
{
	return view == PIDX_VIEW_ANNOTATE || view == PIDX_VIEW_LLVM_PROFILE ||
	       view == PIDX_VIEW_BOLT_PROFILE;
}
