/* Whether an instruction starts at a place in x86 code, without knowing where its function does. */
#pragma once

#include "arch/decoder.h"

enum {
	X86_LEAD_IN = 48
};

enum x86_start {
	X86_UNKNOWN,
	X86_STARTS,
	X86_WITHIN
};

/* The place lies X86_LEAD_IN bytes into the code. */
enum x86_start x86_find_start(struct decoder *decoder, struct cursor code);
