/* The binary that a profile is made for, in each part of an index. */
#pragma once

#include "branches/traces.h"

struct target {
	VEC(bool) binaries; /* of the whole index: which are it */
	const char *name;
	uint64_t text_address;
	bool in_kernel;
};

/*
 * `list` is that of --dso, or NULL. Fails unless it names one build that has branches, and whose
 * file was read when each part was built. `target` starts as zeroes.
 */
MUST struct pidx_error *target_find(struct target *target, struct pidx_index *index,
				    const struct tracer *tracer, const char *list);

static inline void target_deinit(struct target *target)
{
	vec_deinit(&target->binaries);
}
