/* Rules for code that no unwind table describes, from the instructions themselves. */
#pragma once

#include "unwind/code_walk.h"

struct code_site {
	struct code_span code;
	uint64_t address;
	bool is_return;
	struct address_range function; /* empty if unknown */
	uint64_t program_entry;	       /* if it lies shortly before a return address; otherwise 0 */
	bool entered_at_start;	       /* unlike the cold part of a function */
	bool own_conventions; /* as in JIT code, a callee may move the stack pointer or make the
				 frame */
};

/* The rule is RULE_NONE if the code does not tell. */
void code_rule(struct walker *walker, const struct code_site *site, union rule_draft *draft);
