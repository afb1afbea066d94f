/* Finding the lines and inlined calls of frames. */
#pragma once

#include "build/frame_table.h"
#include "build/inputs.h"

struct sources;

MUST struct pidx_error *sources_create(const struct inputs *inputs, struct frame_table *table,
				       struct sources **out);
void sources_destroy(struct sources *sources);
/* For each binary, once its frames are named. */
MUST struct pidx_error *sources_prepare(struct sources *sources, unsigned worker, uint32_t binary,
					struct object *object);
/* Sets the frames' `source`, which lives until sources_destroy. */
MUST struct pidx_error *sources_find(struct sources *sources);
