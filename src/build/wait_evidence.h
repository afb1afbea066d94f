/* Gathering what the records and the finished samples show of the scheduler. */
#pragma once

#include "build/wait_events.h"
#include "index/reader.h"

/* Zeroes make an empty one. */
struct gathered {
	struct wait_events events;
	struct evidence evidence;
	/* A place's `aside` is 0, or where its count of addresses is. They follow that. */
	vec_u64 aside;
};

MUST struct pidx_error *evidence_gather(const struct recording *recording,
					struct pidx_index *samples, struct gathered *out);
void gathered_deinit(struct gathered *gathered);
