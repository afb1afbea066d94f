/* What a thread was doing, by the names on its stack. */
#pragma once

#include "index/reader.h"
#include "waits/evidence.h"

/* Needs FRAMES, FUNCTIONS and BINARIES. */
MUST struct pidx_error *stack_kind_find(struct pidx_index *index, uint32_t stack,
					enum stack_kind *out);
