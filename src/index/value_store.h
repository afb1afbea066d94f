/* Values of an index that are held in memory. Zeroes make an empty store. */
#pragma once

#include "base/arena.h"
#include "base/dict.h"
#include "index/format.h"

struct held_key {
	uint8_t database, size, bytes[LONGEST_KEY];
};

struct held_value {
	struct held_key key;
	struct bytes value;
};

struct value_store {
	DICT(struct held_value) values;
	struct arena arena;
};

void value_store_deinit(struct value_store *store);
/* The bytes are copied, and replace an earlier value of that key. */
MUST struct pidx_error *value_store_put(struct value_store *store, enum index_database database,
					struct index_key key, struct bytes value);
/* Its data is NULL if there is none. */
struct bytes value_store_get(const struct value_store *store, enum index_database database,
			     struct index_key key);
