/* What branch records say of the instructions of some functions, for --annotate. */
#pragma once

#include "branches/traces.h"

/* A branch from one of the functions, or a straight run through it. */
struct branch_mark {
	uint32_t event;
	uint32_t function;    /* that it counts as */
	uint32_t first, last; /* frames of the whole index; a branch has its source as both */
	uint64_t runs, taken, mispredicted;
};

typedef VEC(struct branch_mark) branch_marks;

/*
 * Over all samples that the plan's filters select, wherever they were taken; --dso chooses among
 * the functions. The marks are sorted by event and function.
 */
MUST struct pidx_error *branch_marks_find(const struct selection *selection,
					  const vec_bool *functions, branch_marks *out);
/* Borrowed: those of one event and function. */
branch_marks branch_marks_of(const branch_marks *all, uint32_t event, uint32_t function);
