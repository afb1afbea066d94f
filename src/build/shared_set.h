/* Numbers distinct keys from 1, for all threads of a build. Only adding a key takes a lock. */
#pragma once

#include "base/parallel.h"
#include "base/slab.h"

enum {
	SHARED_SET_BUCKET_BITS = 16
};

struct shared_key {
	uint64_t wide;
	uint32_t first, second;
};

struct shared_item {
	struct shared_key key;
	_Atomic uint32_t next[2]; /* chosen by the next bit of the hash */
};

/* Zeroes, and then shared_set_init. */
struct shared_set {
	_Atomic uint32_t buckets[1 << SHARED_SET_BUCKET_BITS];
	struct slab items;
	pthread_mutex_t lock;
};

MUST struct pidx_error *shared_set_init(struct shared_set *set);
void shared_set_deinit(struct shared_set *set);
MUST struct pidx_error *shared_set_number(struct shared_set *set, struct shared_key key,
					  uint32_t *number);

/* With the unused number 0. */
static inline uint32_t shared_set_count(const struct shared_set *set)
{
	return set->items.count;
}

static inline const struct shared_key *shared_set_key(const struct shared_set *set, uint32_t number)
{
	return slab_at(&set->items, sizeof(struct shared_item), number);
}
