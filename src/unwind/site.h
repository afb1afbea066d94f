/* A stack as a plain list of places, leaf first. */
#pragma once

#include "base/vec.h"

enum site_space {
	SPACE_NONE = 1,
	SPACE_USER,
	SPACE_KERNEL,
	SPACE_GUEST_USER,
	SPACE_GUEST_KERNEL
};

struct site {
	uint64_t address;
	uint32_t space;
	uint32_t is_return; /* the address follows a call; otherwise it was about to be executed */
};

typedef VEC(struct site) sites;

/* Why a stack goes no further. These numbers are stored. */
enum stack_end {
	END_AS_RECORDED, /* the kernel's chain, or none */
	END_ROOT,
	END_STACK_COPY, /* the next frame lies beyond the bytes that were recorded */
	END_DEPTH_LIMIT,
	END_NO_BINARY,
	END_NO_RULE,   /* neither a table nor the code leads on */
	END_BAD_FRAME, /* the rule leads nowhere, or back */
	END_NO_ARCHITECTURE,
	END_NEVER_CAME,	  /* the deferred part */
	END_OUT_OF_REACH, /* the next frame lies where no copy of the stack could hold it */
	END_IN_JIT_CODE,  /* that keeps no frame pointer */
	END_SHORT_COPY,	  /* the kernel copied less than it was asked to */
	STACK_ENDS,
};
