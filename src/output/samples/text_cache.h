/*
 * Pieces of output that many samples share, such as the text of a stack, for one thread. Each key
 * has one place in a table, and the texts lie in a ring, so newer ones push older ones out.
 */
#pragma once

#include "base/cursor.h"
#include "output/digits.h"

enum {
	LONGEST_CACHED = 2048, /* bytes; deep stacks seldom recur */
	CACHE_STEP = 64	       /* bytes that are copied or fetched at once */
};

/* The most bits of a place in the table. */
enum cache_size {
	CACHE_SMALL = 13,
	CACHE_LARGE = 16
};

struct text_cache {
	struct cached_text {
		uint64_t key;
		uint64_t start : 48, size : 16; /* the start is among all that was written */
	} * table;
	unsigned shift; /* of a hash, to give its place */
	uint8_t *ring;
	uint64_t ring_size, written;
};

/* It is smaller for few samples. */
MUST struct pidx_error *text_cache_init(struct text_cache *cache, enum cache_size size,
					uint64_t samples);
void text_cache_deinit(struct text_cache *cache);
/* Keeps what `text` has from `start` on, unless that is too long. */
void text_cache_keep(struct text_cache *cache, uint64_t key, const struct text *text, size_t start);

static inline struct cached_text *text_cache_place(const struct text_cache *cache, uint64_t key)
{
	return &cache->table[key * 0x9e3779b97f4a7c15 >> cache->shift];
}

/* Empty if it is not there. Valid until more is kept. */
static inline struct bytes text_cache_find(const struct text_cache *cache, uint64_t key)
{
	const struct cached_text *entry = text_cache_place(cache, key);
	bool is_there = entry->key == key && cache->written - entry->start <= cache->ring_size;

	return (struct bytes){ cache->ring + (entry->start & (cache->ring_size - 1)),
			       is_there ? entry->size : 0 };
}

/* Appends the text of a key. False if it is not there. */
static inline bool text_cache_put(const struct text_cache *cache, uint64_t key, struct text *out)
{
	struct bytes cached = text_cache_find(cache, key);
	char *start = cached.size ? text_room(out, cached.size + CACHE_STEP) : NULL;

	if (!start)
		return false;
	if (cached.size <= CACHE_STEP)
		memcpy(start, cached.data, CACHE_STEP);
	else
		memcpy(start, cached.data, cached.size);
	out->size += cached.size;
	return true;
}

/* Brings into the processor's cache the text of one key, and the table's entry for a later one. */
static inline __attribute__((always_inline)) void text_cache_fetch(const struct text_cache *cache,
								   uint64_t soon, uint64_t later)
{
	struct bytes cached = text_cache_find(cache, soon);

	__builtin_prefetch(text_cache_place(cache, later));
	for (size_t at = 0; at < cached.size; at += CACHE_STEP)
		__builtin_prefetch(cached.data + at);
}
