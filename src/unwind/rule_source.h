/* Working out the rule for an address, from the best source that describes it. */
#pragma once

#include "unwind/site.h"
#include "unwind/world.h"

struct rule_request {
	struct unwind_world *world;
	struct walker **walker; /* the thread's, made when first needed */
	const struct arch *arch;
	const struct address_space *space;
	struct site site;
	uint32_t jit_load; /* whose rule is wanted, or 0 for that of the mapping */
};

/* How many bytes before and after its own the rule also holds for. */
struct rule_reach {
	uint64_t before, after;
};

/* `reach` starts as zeroes. */
MUST struct pidx_error *rule_work_out(const struct rule_request *request, union rule_draft *draft,
				      struct rule_reach *reach);
/* For code of which nothing is known. */
void frame_pointer_rule(const struct arch *arch, struct rule *rule);
