/*
 * The threads' timelines, which the build derives from switches, wakings, forks and exits. They are
 * the rows of --wall, so a run on a CPU is several intervals if it has several samples. Nothing is
 * copied: an interval is looked up in its block when it is needed.
 */
#pragma once

#include "base/crew.h"
#include "causes/interval_block.h"
#include "waits/summary.h"

/* The blocks come in two groups. In each, the rows are by timeline and then by time. */
enum interval_group {
	GROUP_OFF_CPU,
	GROUP_OTHER,
	GROUPS,
	ALL_GROUPS = (1 << GROUPS) - 1
};

/* An interval: the place of its block in `blocks` times BLOCK_ROWS, plus its row. */
typedef uint64_t interval_id;

/* The ids from `first` on and below `end`. They skip what a block lacks of BLOCK_ROWS. */
struct interval_range {
	interval_id first, end;
};

/* One life of a tid: a tid that is used again has another. Idle tasks have none. */
struct thread_timeline {
	uint64_t start, end; /* from its fork or first trace, to its exit or the recording's end */
	struct interval_range groups[GROUPS]; /* together without gaps, and at least one */
	int32_t pid, tid;
	uint32_t parent; /* the timeline that forked it, or NO_TIMELINE */
};

/* Zeroes make it. */
struct timelines {
	struct pidx_index
		*wall; /* the derived index of the rows, with the threads that they name */
	struct wait_summary summary;
	struct jobs jobs;
	VEC(struct interval_block) blocks; /* the groups one after the other */
	size_t off_cpu_blocks;		   /* how many of those are in the first */
	uint64_t rows;
	VEC(struct thread_timeline) threads; /* by start */
	struct arena arenas[PARALLEL_MAX];
};

void timelines_deinit(struct timelines *timelines);
/*
 * The first step, for an index that is stored and not joined. It fails if the recording lacks the
 * evidence, with a message that names `option` and what to record.
 */
MUST struct pidx_error *timelines_open(struct timelines *timelines, struct pidx_index *stored,
				       const char *option, struct jobs jobs);
/* The second. `reads` is as for interval_block_open, and `groups` has a bit for each to read. */
MUST struct pidx_error *timelines_read_blocks(struct timelines *timelines, unsigned groups,
					      unsigned reads);
/* The third, which needs both groups and WAIT_WAKER_TIMELINE. */
MUST struct pidx_error *timelines_list_threads(struct timelines *timelines);
/*
 * Finds the interval of a thread that holds a moment of its life. `left` is a copy of its `groups`,
 * which then lose what ends earlier, so that the search for a later moment is short.
 */
MUST struct pidx_error *timelines_seek(const struct timelines *timelines,
				       struct interval_range left[GROUPS], uint64_t time,
				       interval_id *out);

static inline const struct interval_block *timelines_block(const struct timelines *timelines,
							   interval_id id)
{
	return &timelines->blocks.at[id / BLOCK_ROWS];
}

/* The next one of its group. */
static inline interval_id timelines_next(const struct timelines *timelines, interval_id id)
{
	return id % BLOCK_ROWS + 1 < timelines_block(timelines, id)->rows
		       ? id + 1
		       : (id / BLOCK_ROWS + 1) * BLOCK_ROWS;
}

static inline bool timelines_is_off_cpu(const struct timelines *timelines, interval_id id)
{
	return id / BLOCK_ROWS < timelines->off_cpu_blocks;
}

/* Of a waker's members, it has those whose columns were read. */
static inline struct interval timelines_interval(const struct timelines *timelines, interval_id id)
{
	return interval_block_read(timelines_block(timelines, id), id % BLOCK_ROWS);
}
