/* What the code says of the places that branches leave and go to. */
#pragma once

#include "build/frame_table.h"
#include "build/inputs.h"

/* Zeroes stand for a place whose code is not at hand. See index/branch_format.h. */
struct end_facts {
	uint32_t reach, direct_reach;
	bool is_stray;
};

/* Sets `out`, which has an item for each frame, for those that are an end of a branch. */
MUST struct pidx_error *branch_ends_examine(const struct inputs *inputs,
					    const struct frame_table *table, struct end_facts *out);
