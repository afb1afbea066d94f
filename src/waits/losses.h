/* The stretches of time for which a CPU's records are missing. */
#pragma once

#include "waits/evidence.h"

struct loss {
	uint64_t from, until;
	int32_t cpu;
};

/* Zeroes make one without losses. */
struct losses {
	/* By CPU and time, and apart from each other. Those of ANY_CPU cover all the rest. */
	VEC(struct loss) list;
	size_t of_any_cpu;   /* how many come first in the list */
	bool cpu_is_unknown; /* of some */
};

MUST struct pidx_error *losses_find(const struct evidence *evidence, const vec_u32 *order,
				    struct losses *out);
/* When the first loss begins, on any CPU, that is not over at `time`; UINT64_MAX without one. */
uint64_t losses_next(const struct losses *losses, uint64_t time);
/* Narrows a stretch to the first and the last moment of loss within it. False if there is none. */
bool losses_within(const struct losses *losses, struct loss *stretch);
