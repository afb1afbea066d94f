#include "index/value_store.h"

void value_store_deinit(struct value_store *store)
{
	dict_deinit(&store->values);
	arena_deinit(&store->arena);
}

static struct held_key key_of(enum index_database database, struct index_key key)
{
	struct held_key held = { .database = (uint8_t)database, .size = (uint8_t)key.size };

	memcpy(held.bytes, key.bytes, key.size);
	return held;
}

struct pidx_error *value_store_put(struct value_store *store, enum index_database database,
				   struct index_key key, struct bytes value)
{
	const struct held_key wanted = key_of(database, key);
	struct held_value *held;

	value.data =
		arena_copy(&store->arena, value.size ? value.data : (const void *)"", value.size);
	if (!value.data)
		return error_no_memory();
	TRY(dict_get(&store->values, &wanted, &held));
	held->value = value;
	return NULL;
}

struct bytes value_store_get(const struct value_store *store, enum index_database database,
			     struct index_key key)
{
	const struct held_key wanted = key_of(database, key);
	const struct held_value *held = dict_find(&store->values, &wanted);

	return held ? held->value : (struct bytes){ 0 };
}
