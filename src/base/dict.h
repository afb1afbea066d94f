/* Hash tables that number their entries in order of arrival. Zeroes make an empty one. */
#pragma once

#include "base/cursor.h"
#include "base/hash.h"
#include "base/vec.h"

/* Open addressing. A slot holds 32 bits of the hash above the entry's number plus one. */
struct slots {
	uint64_t *at;
	size_t mask, used;
};

MUST struct pidx_error *slots_grow(struct slots *slots);

/*
 * A vec of entries, each of which begins with a member `key` that has no padding.
 * All of vec.h works on it, but moving the entries ends the lookups.
 */
#define DICT(type)                                                                                 \
	struct {                                                                                   \
		type *at;                                                                          \
		size_t count, room;                                                                \
		struct slots slots;                                                                \
	}
#define SCOPED_DICT(type) SCOPED(dict_deinit) DICT(type)

/* The entry for a key, or NULL. Entries move when one is added. */
#define dict_find(dict, wanted)                                                                    \
	({                                                                                         \
		const __typeof__((dict)->at->key) *key_ = (wanted);                                \
		uint64_t *slot_ =                                                                  \
			dict_probe(&(dict)->slots, (dict)->at, sizeof(*(dict)->at), key_,          \
				   sizeof(*key_), XXH3_64bits(key_, sizeof(*key_)));               \
		slot_ &&*slot_ ? &(dict)->at[(uint32_t)*slot_ - 1] : NULL;                         \
	})

/* Sets *out to the entry for a key. A new one is zero but for its key. */
#define dict_get(dict, wanted, out)                                                                \
	({                                                                                         \
		const __typeof__((dict)->at->key) *key_ = (wanted);                                \
		uint32_t number_ = 0;                                                              \
		struct pidx_error *full_ = vec_reserve(dict, 1);                                   \
		if (!full_)                                                                        \
			full_ = dict_number(&(dict)->slots, (dict)->at, sizeof(*(dict)->at), key_, \
					    sizeof(*key_), &number_);                              \
		(dict)->count = (dict)->slots.used;                                                \
		*(out) = (dict)->at + number_;                                                     \
		full_;                                                                             \
	})

/* Brings what the lookups of these entries' keys will read into the cache. */
#define dict_fetch(dict, items, count)                                                             \
	slots_fetch(&(dict)->slots, (dict)->at, sizeof(*(dict)->at), items,                        \
		    sizeof((dict)->at->key), count)

void dict_deinit(void *dict);
/* Empties it, at a cost that follows what it held. */
void dict_clear(void *dict);

/* The slot that holds the key, or the free one where it belongs. NULL without slots. */
static inline __attribute__((always_inline)) uint64_t *
dict_probe(const struct slots *slots, const void *entries, size_t entry_size, const void *key,
	   size_t key_size, uint64_t hash)
{
	if (!slots->at)
		return NULL;
	for (size_t i = hash >> 32;; i++) {
		uint64_t *slot = &slots->at[i & slots->mask];

		if (!*slot)
			return slot;
		if (*slot >> 32 == hash >> 32 &&
		    memcmp((const char *)entries + ((uint32_t)*slot - 1) * entry_size, key,
			   key_size) == 0)
			return slot;
	}
}

static inline __attribute__((always_inline)) struct pidx_error *
dict_number(struct slots *slots, void *entries, size_t entry_size, const void *key, size_t key_size,
	    uint32_t *number)
{
	if (2 * slots->used >= slots->mask)
		TRY(slots_grow(slots));
	uint64_t hash = XXH3_64bits(key, key_size);
	uint64_t *slot = dict_probe(slots, entries, entry_size, key, key_size, hash);

	if (!slot)
		return error_no_memory();
	if (!*slot) {
		char *entry = (char *)entries + slots->used * entry_size;

		memset(entry, 0, entry_size);
		memcpy(entry, key, key_size);
		*slot = (hash >> 32 << 32) | ++slots->used;
	}
	*number = (uint32_t)*slot - 1;
	return NULL;
}

static inline __attribute__((always_inline)) void slots_fetch(const struct slots *slots,
							      const void *entries,
							      size_t entry_size, const void *items,
							      size_t key_size, size_t count)
{
	const size_t stays_in_cache = 1 << 13;

	for (size_t pass = 0; slots->used > stays_in_cache && pass < 2; pass++) {
		for (size_t i = 0; i < count; i++) {
			uint64_t hash = XXH3_64bits((const char *)items + i * entry_size, key_size);
			const uint64_t *slot = &slots->at[hash >> 32 & slots->mask];

			__builtin_prefetch(pass && *slot
						   ? (const char *)entries +
							     ((uint32_t)*slot - 1) * entry_size
						   : (const char *)slot);
		}
	}
}

/* Distinct strings, laid end to end. A string is known by its offset; 0 is the empty one. */
struct strings {
	VEC(char) pool;
	struct slots slots;
};

void strings_deinit(struct strings *strings);
/* The bytes hold no zero, and do not lie in the pool. */
MUST struct pidx_error *strings_add_bytes(struct strings *strings, struct bytes string,
					  uint32_t *offset);
/* NULL counts as empty. */
MUST struct pidx_error *strings_add(struct strings *strings, const char *string, uint32_t *offset);

/* Valid until a string is added. */
static inline const char *strings_at(const struct strings *strings, uint32_t offset)
{
	return offset ? strings->pool.at + offset : "";
}
