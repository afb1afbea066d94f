/* The level of a data_src as perf 6.1 words it: both of its codings, where our `mem` gives one. */
#pragma once

#include "base/text.h"

#include <stdint.h>

void put_memory_level(uint64_t source, struct text *out);
