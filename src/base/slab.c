#include "base/slab.h"

#include "base/arena.h"

#include <stdlib.h>

void slab_deinit(struct slab *slab)
{
	for (size_t i = 0; i < SLAB_SEGMENTS && i <= slab->count >> SLAB_SEGMENT_BITS; i++)
		free(atomic_exchange(&slab->segments[i], NULL));
}

static struct pidx_error *add_segments(struct slab *slab, size_t item_size, uint64_t first,
				       uint64_t last)
{
	if (last >> SLAB_SEGMENT_BITS >= SLAB_SEGMENTS)
		return error_new("there are more than 2 billion distinct stack frames");
	for (uint64_t i = first >> SLAB_SEGMENT_BITS; i <= last >> SLAB_SEGMENT_BITS; i++) {
		char *none = NULL;

		if (atomic_load(&slab->segments[i]))
			continue;
		char *segment = calloc(SLAB_SEGMENT, item_size);
		if (!segment)
			return error_no_memory();
		/* A small recording stays within the first segment, and touches little of it. */
		if (i)
			prefer_huge_pages(segment, SLAB_SEGMENT * item_size);
		if (!atomic_compare_exchange_strong(&slab->segments[i], &none, segment))
			free(segment);
	}
	return NULL;
}

struct pidx_error *slab_add(struct slab *slab, size_t item_size, uint32_t count, uint32_t *first)
{
	*first = atomic_fetch_add_explicit(&slab->count, count, memory_order_relaxed);
	return add_segments(slab, item_size, *first, (uint64_t)*first + count - 1);
}

struct pidx_error *slab_reach(struct slab *slab, size_t item_size, uint32_t last)
{
	uint32_t count = slab->count;

	while (count <= last && !atomic_compare_exchange_weak(&slab->count, &count, last + 1))
		continue;
	return add_segments(slab, item_size, 0, last);
}
