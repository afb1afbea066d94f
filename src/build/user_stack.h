/* The user part of a sample's stack, where the recorded chain is not the whole truth. */
#pragma once

#include "build/frames.h"
#include "unwind/unwinder.h"

/* Loads the machine if the sample is to be unwound, and sees that the chain has a first user frame.
 */
MUST struct pidx_error *user_stack_begin(struct unwinder *unwinder, struct task *task,
					 const struct attr *attr, const struct sample *sample,
					 struct machine *machine, sites *chain,
					 enum stack_end *end);
MUST struct pidx_error *user_stack_complete(struct unwinder *unwinder, const struct task *task,
					    const struct sample *sample, struct machine *machine,
					    sites *chain, enum stack_end *end);
