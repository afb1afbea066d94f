/* Numbers distinct keys from 1, for all threads of a build. Only adding a key takes a lock, one
 * of many. */
#pragma once

#include "base/parallel.h"
#include "base/slab.h"

struct shared_key {
	uint64_t wide;
	uint32_t first, second;
};

struct shared_item {
	struct shared_key key;
	_Atomic uint32_t next[2]; /* chosen by the next bit of the hash */
};

enum {
	SHARED_SET_LOCKS = 256
};

/* Zeroes, and then shared_set_init. */
struct shared_set {
	_Atomic uint32_t *buckets;
	unsigned bucket_bits;
	struct slab items;
	struct {
		pthread_mutex_t lock;
		char apart_from_the_next[64];
	} stripes[SHARED_SET_LOCKS]; /* by bucket */
};

/* There may be more keys than are `expected`, at some cost. */
MUST struct pidx_error *shared_set_init(struct shared_set *set, uint64_t expected);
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

static inline uint64_t shared_key_hash(struct shared_key key)
{
	uint64_t hash = (key.wide + ((uint64_t)key.first << 32 | key.second) * 0xc2b2ae3d27d4eb4f) *
			0x9e3779b97f4a7c15;

	return hash ^ hash >> 40;
}

static inline _Atomic uint32_t *shared_set_bucket(const struct shared_set *set,
						  struct shared_key key)
{
	return &set->buckets[shared_key_hash(key) >> (64 - set->bucket_bits)];
}

/* A caller with many keys may fetch what their lookups need: first all buckets, then all items. */
static inline void shared_set_fetch_bucket(const struct shared_set *set, struct shared_key key)
{
	__builtin_prefetch((const void *)shared_set_bucket(set, key));
}

static inline void shared_set_fetch_item(const struct shared_set *set, struct shared_key key)
{
	__builtin_prefetch(shared_set_key(
		set, atomic_load_explicit(shared_set_bucket(set, key), memory_order_relaxed)));
}
