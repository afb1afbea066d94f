/* Adding many strings at once, so that their cache misses overlap. */
#pragma once

#include "base/dict.h"

struct batched_string {
	const char *text; /* NULL counts as empty */
	uint32_t size, offset;
};

/* Sets the sizes and offsets. A string is cut after `longest` bytes. */
MUST struct pidx_error *strings_add_batch(struct strings *strings, struct batched_string *batch,
					  size_t count, uint32_t longest);
