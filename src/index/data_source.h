/* The parts of a sample's data_src, in the words of `perf mem`. */
#pragma once

#include "base/text.h"
#include "index/field_format.h"

/* Appends the part that one of the CODING_MEMORY_ codings stands for. */
void data_source_spell(uint64_t source, enum field_coding part, struct text *out);
