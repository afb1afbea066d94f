/* The addresses that a DWARF entry covers, without those of code that the linker discarded. */
#pragma once

#include "symbols/debug_info.h"

struct debug_ranges {
	uint64_t start, end; /* of the one in hand */

	const struct debug_unit *unit;
	struct cursor list;
	uint64_t base;
	bool base_is_discarded, has_lone_range;
};

struct debug_ranges debug_ranges_of(const struct debug_entry *entry);
bool debug_ranges_next(struct debug_ranges *ranges);
