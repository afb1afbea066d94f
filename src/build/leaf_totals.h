/* What each frame weighs as a leaf, and in which blocks. All threads add to one set of totals. */
#pragma once

#include "base/dict.h"
#include "base/slab.h"
#include "rows/block_rows.h"

#include <pidx/query.h>

struct frame_total {
	struct {
		uint32_t frame, event;
	} key;
	struct pidx_weight weight;
};

typedef VEC(struct frame_total) frame_totals;

/* A frame, and a block in which it is a leaf. */
struct sampled {
	uint32_t frame, block;
};

/* Zeroes make an empty one. */
struct leaf_totals {
	struct slab by_frame; /* of the first event that was sampled there */
	struct slab sampled_in;
};

/* One thread's. Zeroes but for `shared`. */
struct leaf_counter {
	struct leaf_totals *shared;
	frame_totals in_block;
	VEC(uint16_t) slots;		 /* by frame: in `in_block`; may be stale */
	DICT(struct frame_total) others; /* those of other events */
};

void leaf_totals_deinit(struct leaf_totals *totals);
void leaf_counter_deinit(struct leaf_counter *counter);

/* `frames` has the leaf of each of the block's first `count` rows. */
MUST struct pidx_error *leaf_counter_add(struct leaf_counter *counter,
					 const struct block_rows *rows, const uint32_t *frames,
					 size_t count, uint32_t block);
/* Appends all totals but the counters' `others`. */
MUST struct pidx_error *leaf_totals_list(const struct leaf_totals *totals, frame_totals *out);

static inline struct sampled *leaf_totals_pair(const struct leaf_totals *totals, size_t number)
{
	return slab_at(&totals->sampled_in, sizeof(struct sampled), (uint32_t)number);
}

/* A sum that reaches UINT64_MAX stays there, so that the build can refuse it. */
static inline void total_add(struct pidx_weight *sum, struct pidx_weight more)
{
	sum->samples += more.samples;
	sum->period = add_saturating(sum->period, more.period);
}
