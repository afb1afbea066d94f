/*
 * JIT code whose instructions are not known is left by its frame pointer. That skips the caller of
 * a function that has made no frame, so these look for signs of one.
 */
#pragma once

#include "unwind/unwinder.h"

enum top_of_stack {
	TOP_IS_DATA,
	TOP_IS_CALLER,
	TOP_IN_DOUBT /* a return address, which may be left over from an earlier call */
};

/* For an interrupted frame. With TOP_IS_CALLER, sets the rule. */
MUST struct pidx_error *jit_judge_top(struct unwinder *unwinder, const struct address_space *space,
				      const struct unwound *frame, struct rule *rule,
				      enum top_of_stack *top);
/*
 * For the frame that the frame pointer has led to from `sp`. If it called a native function, whose
 * own call is still on the stack, that function was skipped: then sets the rule that leads from
 * `sp` to it, and otherwise RULE_NONE.
 */
MUST struct pidx_error *jit_find_skipped(struct unwinder *unwinder,
					 const struct address_space *space,
					 const struct unwound *frame, uint64_t sp,
					 struct rule *rule);
