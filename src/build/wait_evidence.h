/* Gathering what the records and the finished samples show of the scheduler. */
#pragma once

#include "build/wait_events.h"
#include "index/reader.h"

/* Zeroes make an empty one. */
struct gathered {
	struct wait_events events;
	struct evidence evidence;
	struct block *blocks; /* of the samples */
};

MUST struct pidx_error *evidence_gather(const struct recording *recording,
					struct pidx_index *samples, struct gathered *out);
void gathered_deinit(struct gathered *gathered);

/* Where the sample is that an event was made from. */
static inline const struct block *gathered_block(const struct gathered *gathered,
						 const struct sched_event *event)
{
	return &gathered->blocks[event->sample / BLOCK_ROWS];
}

static inline size_t gathered_row(const struct sched_event *event)
{
	return event->sample % BLOCK_ROWS;
}
