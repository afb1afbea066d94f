/* A report while it is being made, and the steps that make it. */
#pragma once

#include "query/grouping.h"

struct worker_memory {
	_Alignas(64) struct arena arena;
};

struct report {
	struct pidx_report public;
	struct pidx_index *index;
	struct plan plan;
	struct selection selection;
	struct grouping grouping;
	row_sums sums;
	VEC(struct pidx_table) tables;
	VEC(struct tree_root) roots; /* of the rows that get a tree */
	vec_u64 addresses;	     /* of unmapped callers that have labels, sorted */
	struct worker_memory memory[PARALLEL_MAX];
};

struct tree_root {
	struct pidx_branch *branch;
	uint64_t base; /* the weight that absolute percentages are of */
};

/* Makes the tables from the sums, and a root for each row that is to have a tree. */
MUST struct pidx_error *tables_make(struct report *report);
/* The same for the folded view: one table, with one row, for the first event that has samples. */
MUST struct pidx_error *tables_make_single(struct report *report);
/* An error that names the filter at fault, and what there is to choose from. */
MUST struct pidx_error *explain_no_match(struct pidx_index *index, const struct pidx_query *query);
