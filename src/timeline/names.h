/* The part of the replay that names threads. It shares nothing with that of the mappings. */
#pragma once

#include "base/sort.h"
#include "timeline/history.h"

#define TIMELINE_UNNAMED UINT32_MAX

struct ordered_changes {
	const struct change *in_file;
	const vec_keyed *order; /* the values are their numbers */
};

/* `names` starts as zeroes, and is ended. `idle` is the name of thread 0. */
MUST struct pidx_error *names_replay(struct histories *names, struct ordered_changes changes,
				     uint32_t idle);

static inline const struct change *change_in_order(struct ordered_changes changes, size_t place)
{
	const size_t ahead = 16;

	if (place + ahead < changes.order->count)
		__builtin_prefetch(&changes.in_file[changes.order->at[place + ahead].value].pid);
	return &changes.in_file[changes.order->at[place].value];
}
