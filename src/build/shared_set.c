#include "build/shared_set.h"

#include "base/hash.h"

struct pidx_error *shared_set_init(struct shared_set *set)
{
	uint32_t none;

	pthread_mutex_init(&set->lock, NULL);
	return slab_add(&set->items, sizeof(struct shared_item), 1, &none);
}

void shared_set_deinit(struct shared_set *set)
{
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
	uint64_t hash = XXH3_64bits(&key, sizeof(key));
	_Atomic uint32_t *link = &set->buckets[hash >> (64 - SHARED_SET_BUCKET_BITS)];

	*number = descend(set, key, &hash, &link);
	if (*number)
		return NULL;

	SCOPED_LOCK(&set->lock);
	*number = descend(set, key, &hash, &link);
	if (*number)
		return NULL;
	TRY(slab_add(&set->items, sizeof(struct shared_item), 1, number));
	((struct shared_item *)slab_at(&set->items, sizeof(struct shared_item), *number))->key =
		key;
	atomic_store_explicit(link, *number, memory_order_release);
	return NULL;
}
