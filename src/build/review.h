/* Holding each binary's files against the addresses that the samples have in it. */
#pragma once

#include "build/frame_table.h"

/* Gets a binary's files, once the samples agree with them. NULL if they rule out one that was in
 * use. */
MUST struct pidx_error *review_binary(struct objects *objects, const struct resolved *resolved,
				      const struct frame_table *table, uint32_t binary,
				      struct object **out);
