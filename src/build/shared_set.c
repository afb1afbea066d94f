#include "build/shared_set.h"

#include "base/arena.h"

#include <stdlib.h>

struct pidx_error *shared_set_init(struct shared_set *set, uint64_t expected)
{
	uint32_t none;

	for (size_t i = 0; i < SHARED_SET_LOCKS; i++)
		pthread_mutex_init(&set->stripes[i].lock, NULL);
	set->bucket_bits = bucket_bits_for(expected);
	set->buckets = table_alloc((size_t)1 << set->bucket_bits, sizeof(*set->buckets));
	if (!set->buckets)
		return error_no_memory();
	return slab_add(&set->items, sizeof(struct shared_item), 1, &none);
}

void shared_set_deinit(struct shared_set *set)
{
	free((void *)set->buckets);
	slab_deinit(&set->items);
}

/* Returns the key's number, or 0 with `*link` where it would be attached. */
static uint32_t descend(const struct shared_set *set, struct shared_key key, uint64_t *hash,
			_Atomic uint32_t **link)
{
	uint32_t number;

	while ((number = atomic_load_explicit(*link, memory_order_acquire))) {
		struct shared_item *item = slab_at(&set->items, sizeof(*item), number);

		if (item->key.wide == key.wide && item->key.first == key.first &&
		    item->key.second == key.second)
			break;
		*link = &item->next[*hash & 1];
		*hash >>= 1;
	}
	return number;
}

struct pidx_error *shared_set_number(struct shared_set *set, struct shared_key key,
				     uint32_t *number)
{
	uint64_t hash = shared_key_hash(key);
	_Atomic uint32_t *link = shared_set_bucket(set, key);
	size_t stripe = (size_t)(link - set->buckets) % SHARED_SET_LOCKS;

	*number = descend(set, key, &hash, &link);
	if (*number)
		return NULL;

	SCOPED_LOCK(&set->stripes[stripe].lock);
	*number = descend(set, key, &hash, &link);
	if (*number)
		return NULL;
	TRY(slab_add(&set->items, sizeof(struct shared_item), 1, number));
	((struct shared_item *)slab_at(&set->items, sizeof(struct shared_item), *number))->key =
		key;
	atomic_store_explicit(link, *number, memory_order_release);
	return NULL;
}
