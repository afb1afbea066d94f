/* The distinct stacks under the rows that are marked as shown. */
#pragma once

#include "query/speller.h"

struct stack_sum {
	struct {
		uint32_t row; /* its `shown`, less one */
		uint32_t stack;
		uint32_t thread; /* only where stacks begin with their thread's name */
		uint32_t aside;	 /* only by address: 0, or one more than where its count and
				    addresses are */
	} key;
	struct pidx_weight weight;
};

struct stacks {
	struct labels labels;
	VEC(struct stack_sum)
	sums; /* in about the order of time. One may come from each thread that scanned */
	vec_u64 aside;
};

typedef struct pidx_error *stack_visitor(void *context, unsigned worker, size_t number,
					 struct spelling spelling);

/* `stacks` starts as zeroes. */
MUST struct pidx_error *stacks_gather(struct stacks *stacks, struct report *report);
/* Spells each out, in parallel. */
MUST struct pidx_error *stacks_visit(const struct stacks *stacks, const struct report *report,
				     stack_visitor *visit, void *context);
void stacks_deinit(struct stacks *stacks);
