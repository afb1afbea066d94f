/* Holding a binary's files against the addresses that the samples have in it. */
#pragma once

#include "build/frame_table.h"
#include "symbols/objects.h"

/* The object must have its symbols. Sets the trust of its files, or rules them out. */
MUST struct pidx_error *review_binary(struct objects *objects, const struct resolved *resolved,
				      const struct frame_table *table, uint32_t binary,
				      bool *rejected);
