/* Rules from the frame sizes in Go's own table. */
#pragma once

#include "symbols/go_table.h"
#include "unwind/rule.h"

/* False if the table does not cover the address. A function that may switch stacks gets
 * RULE_NONE, since its frame size does not say where its frame is. */
bool go_rule(const struct arch *arch, const struct go_table *table, uint64_t address,
	     struct go_function *function, struct rule *rule);
