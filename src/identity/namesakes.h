/* Short names that tell functions apart, in one index and in several that are joined. */
#pragma once

#include "base/dict.h"
#include "index/format.h"

/*
 * Sets each short name from the bare one. Where functions of one binary would share it, each keeps
 * what sets it apart. With `binaries`, those of one name count as one.
 */
MUST struct pidx_error *namesakes_separate(struct index_function *functions, size_t count,
					   const struct index_binary *binaries,
					   struct strings *strings);
