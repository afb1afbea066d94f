#include "output/samples/text_cache.h"

#include "base/arena.h"

#include <stdlib.h>

enum {
	FEWEST_BITS = 8,
	BYTES_PER_PLACE = 128
};

struct pidx_error *text_cache_init(struct text_cache *cache, enum cache_size size, uint64_t samples)
{
	unsigned bits = FEWEST_BITS;

	while (bits < size && samples >> bits > 1)
		bits++;
	cache->shift = 64 - bits;
	cache->ring_size = (uint64_t)BYTES_PER_PLACE << bits;
	cache->table = calloc((size_t)1 << bits, sizeof(*cache->table));
	/* A text does not wrap around, but goes on past the end. */
	cache->ring = malloc((size_t)cache->ring_size + LONGEST_CACHED + CACHE_STEP);
	if (!cache->table || !cache->ring)
		return error_no_memory();
	prefer_huge_pages(cache->ring, (size_t)cache->ring_size);
	return NULL;
}

void text_cache_deinit(struct text_cache *cache)
{
	free(cache->table);
	free(cache->ring);
}

void text_cache_keep(struct text_cache *cache, uint64_t key, const struct text *text, size_t start)
{
	size_t size = text->size - start;

	if (text->failed || !size || size > LONGEST_CACHED)
		return;
	memcpy(cache->ring + (cache->written & (cache->ring_size - 1)), text->bytes + start, size);
	*text_cache_place(cache, key) =
		(struct cached_text){ key, cache->written & 0xffffffffffff, size & UINT16_MAX };
	cache->written += size;
}
