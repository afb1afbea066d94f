/* Naming the frames of code that a JIT compiler made. */
#pragma once

#include "build/frame_table.h"
#include "build/inputs.h"

MUST struct pidx_error *jit_name_frames(const struct inputs *inputs, uint32_t binary,
					struct object *object, struct frame_table *table);
