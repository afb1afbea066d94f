/* The distinct stacks under the rows that get a tree. */
#pragma once

#include "query/report.h"

struct stack_sum {
	struct {
		uint32_t root, stack;
		uint32_t thread; /* only in the folded view */
		uint32_t aside;	 /* only by address: 0, or one more than where its count and
				    addresses are */
	} key;
	struct pidx_weight weight;
};

struct stacks {
	VEC(struct stack_sum)
	sums; /* by root. A stack may come once from each thread that scanned */
	VEC(size_t) first_of_root; /* and then the count of sums */
	vec_u64 aside;
};

/* `stacks` starts as zeroes. Also lists the addresses aside in the report. */
MUST struct pidx_error *stacks_gather(struct stacks *stacks, struct report *report);
void stacks_deinit(struct stacks *stacks);
