/* Finding the lines and inlined calls of frames. */
#pragma once

#include "base/crew.h"
#include "build/frame_table.h"
#include "build/inputs.h"

struct sources;

MUST struct pidx_error *sources_create(const struct inputs *inputs, struct frame_table *table,
				       struct sources **out);
void sources_destroy(struct sources *sources);
/* For each binary, once its frames are named. Sets their `source`, which lives until
 * sources_destroy. */
MUST struct pidx_error *sources_find(struct sources *sources, uint32_t binary, struct jobs jobs);
