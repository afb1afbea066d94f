/* The rows of --wakers: the stored ones of --wall or --off-cpu, with joined stacks for their own.
 */
#pragma once

#include "causes/timelines.h"

/* The timelines have just been opened. Even after an error, *out is NULL or to be closed. */
MUST struct pidx_error *wakers_open(struct timelines *timelines, const struct pidx_query *query,
				    struct pidx_index **out);
