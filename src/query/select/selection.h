/* The samples that a plan's filters select, found block by block and in parallel. */
#pragma once

#include "query/select/places.h"

struct selection {
	struct pidx_index *index;
	const struct plan *plan;
	VEC(bool) events;  /* which are selected */
	VEC(bool) threads; /* the same; empty if all are */
	spans times;	   /* those of each part in turn */
	struct places places;
	uint64_t rows; /* that the blocks in reach have to offer */
	size_t one_in; /* rows are picked from */
	bool needs_addresses;
	bool filters_samples; /* by more than their event */
};

/* The rows of one block that are selected. */
struct picked {
	struct block block;
	const struct index_part *part;
	size_t count;
	uint16_t rows[BLOCK_ROWS];
};

typedef struct pidx_error *selection_visitor(void *context, unsigned worker,
					     const struct picked *picked);

/* `selection` starts as zeroes. */
MUST struct pidx_error *selection_init(struct selection *selection, struct pidx_index *index,
				       const struct plan *plan);
void selection_deinit(struct selection *selection);
/* Unless `each_sample` is set, a row may be a sum, without time or cpu.
 */
MUST struct pidx_error *selection_scan(const struct selection *selection, bool each_sample,
				       selection_visitor *visit, void *context);

/* Whether the lists of pids, tids and names hold it. */
bool selection_takes_thread(const struct pidx_index *index, const struct plan *plan,
			    const struct index_thread *thread);

/* The steps of a scan, for a caller that takes the blocks in an order of its own. */
MUST struct pidx_error *selection_blocks(const struct selection *selection, bool each_sample,
					 vec_u32 *out);
MUST struct pidx_error *selection_pick(const struct selection *selection, uint32_t block,
				       struct picked *picked);

static inline struct span part_span(const struct index_part *part)
{
	return (struct span){ part->index->summary.first_time, part->index->summary.last_time };
}

/* Borrowed; empty if all times are selected. */
static inline spans selection_times(const struct selection *selection,
				    const struct index_part *part)
{
	size_t count = selection->plan->windows.count;

	return count ? (spans){ selection->times.at +
					count * (size_t)(part - selection->index->parts),
				count, count }
		     : (spans){ 0 };
}

static inline struct pidx_weight row_weight(const struct block *block, size_t row)
{
	return (struct pidx_weight){ .samples = block_at(block, COLUMN_SAMPLES, row),
				     .period = block_at(block, COLUMN_PERIOD, row) };
}

/* At run time. Needs FRAMES and MAPPINGS. */
static inline uint64_t frame_address(const struct pidx_index *index, uint64_t mapping,
				     uint32_t frame)
{
	return index->tables.frames[frame].offset - index->tables.mappings[mapping].offset +
	       index->tables.mappings[mapping].start;
}

/* The frame in which a sample was taken, even if it is hidden. */
static inline MUST struct pidx_error *sampled_frame(struct pidx_index *index, uint64_t stack,
						    uint32_t *frame)
{
	return index_stack(index_stored(index), stack, STACK_LEAF, frame);
}

static inline MUST struct pidx_error *
sampled_address(struct pidx_index *index, const struct block *block, size_t row, uint64_t *address)
{
	uint32_t frame;

	TRY(sampled_frame(index, block_at(block, COLUMN_STACK, row), &frame));
	*address = frame_address(index, block_at(block, COLUMN_MAPPING, row), frame);
	return NULL;
}
