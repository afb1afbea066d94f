/* An array that several threads extend at once. Items never move, and start as zeroes. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>

enum {
	SLAB_SEGMENT_BITS = 18,
	SLAB_SEGMENT = 1 << SLAB_SEGMENT_BITS,
	SLAB_SEGMENTS = 1 << 13
};

/* Zeroes make an empty slab. */
struct slab {
	char *_Atomic segments[SLAB_SEGMENTS];
	char apart_from_segments[64];
	_Atomic uint32_t count;
	char apart_from_neighbours[64];
};

void slab_deinit(struct slab *slab);
/* Adds `count` items with consecutive numbers. */
MUST struct pidx_error *slab_add(struct slab *slab, size_t item_size, uint32_t count,
				 uint32_t *first);
/* In place of that: adds as many as it takes for there to be the item `last`. */
MUST struct pidx_error *slab_reach(struct slab *slab, size_t item_size, uint32_t last);

static inline void *slab_at(const struct slab *slab, size_t item_size, uint32_t number)
{
	return atomic_load_explicit(&slab->segments[number >> SLAB_SEGMENT_BITS],
				    memory_order_relaxed) +
	       (number & (SLAB_SEGMENT - 1)) * item_size;
}

/* For the buckets of a set of such items, which cannot grow: from half as many as items, to 4
 * million. */
static inline unsigned bucket_bits_for(uint64_t items)
{
	unsigned bits = 8;

	while (bits < 22 && items >> bits > 1)
		bits++;
	return bits;
}
