/*
 * Stacks that go on from one thread into another: `…;wait;--;holder;…;unlock`. Each is an earlier
 * one and a piece: a name and the frames of a recorded stack. The `--` and the names are frames of
 * their own, so every view shows them as it shows functions.
 */
#pragma once

#include "causes/added_frames.h"
#include "waits/interval.h"

#define NO_STACK UINT32_MAX

enum {
	MOST_PIECES = 16 /* of a longer chain, those before the last become one `[...]` */
};

struct stack_piece {
	uint32_t outer; /* the joined stack that it goes on from; or NO_STACK, and then no name */
	uint32_t name;	/* see added_frames.h */
	uint32_t stack; /* of the index, or NO_STACK */
};

struct joined_stack {
	struct stack_piece key;
	uint32_t pieces;
	uint64_t first_use;
};

/* Several threads add to it. The number of an entry is that of its stack. */
struct joined_stacks {
	pthread_mutex_t lock;
	DICT(struct joined_stack) all;
};

#define JOINED_STACKS_INITIALIZER                                                                  \
	{                                                                                          \
		.lock = PTHREAD_MUTEX_INITIALIZER                                                  \
	}

void joined_stacks_deinit(struct joined_stacks *stacks);
/* The names become frames in the order of their earliest `use`, whichever thread comes first. */
MUST struct pidx_error *joined_stacks_add(struct joined_stacks *stacks, struct stack_piece piece,
					  uint64_t use, uint32_t *out);
/* Replaces all stacks of `derived`. The pieces are of `origin`, whose frames it has. */
MUST struct pidx_error *joined_stacks_install(const struct joined_stacks *stacks,
					      struct pidx_index *origin,
					      struct pidx_index *derived);

enum {
	STACK_CACHE_BITS = 13
};

/* The stacks that one thread has met lately. Its uses must rise. Zeroes make it. */
struct stack_cache {
	struct cached_stack {
		struct stack_piece key;
		uint32_t number_plus_one;
	} at[1 << STACK_CACHE_BITS];
};

/* The entry for a key. Its number is 0 if the caller has to set it. */
static inline struct cached_stack *stack_cache_get(struct stack_cache *cache,
						   struct stack_piece key)
{
	uint64_t hash = key.outer * 0x9e3779b97f4a7c15 + key.name * 0xc2b2ae3d27d4eb4f +
			key.stack * 0x165667b19e3779f9ULL;
	struct cached_stack *entry = &cache->at[hash >> (64 - STACK_CACHE_BITS)];

	if (entry->key.outer != key.outer || entry->key.name != key.name ||
	    entry->key.stack != key.stack)
		*entry = (struct cached_stack){ key, 0 };
	return entry;
}

/* The piece with which a wait goes on. `wall` has the waker's thread. */
static inline struct stack_piece piece_of_waker(const struct pidx_index *wall, uint32_t outer,
						uint8_t kind, uint32_t thread, uint32_t stack)
{
	static const uint32_t names[8] = { [WAKER_NONE] = NAME_OF_JOINT,
					   [WAKER_UNKNOWN] = NAME_OF_UNKNOWN,
					   [WAKER_INTERRUPT] = NAME_OF_INTERRUPT };
	uint32_t comm = wall->tables.threads[thread].comm;

	return (struct stack_piece){ outer, names[kind] | comm * (kind >= WAKER_THREAD), stack };
}
