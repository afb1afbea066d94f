/* The part of the replay that names threads. It shares nothing with that of the mappings. */
#pragma once

#include "timeline/timeline.h"

/* `idle` is the name of thread 0. */
MUST struct pidx_error *names_replay(struct timeline *timeline, const struct change *changes,
				     uint32_t idle);

static inline const struct change *timeline_change_in_order(const struct timeline *timeline,
							    const struct change *changes,
							    size_t place)
{
	const size_t ahead = 16;

	if (place + ahead < timeline->order.count)
		__builtin_prefetch(&changes[timeline->order.at[place + ahead].value].pid);
	return &changes[timeline->order.at[place].value];
}
