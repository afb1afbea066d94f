/*
 * The distinct stacks, which the threads of a build collect together without locks.
 *
 * A stack is stored as the frames in which it differs from one that was there before. A lookup
 * runs along those frames, and hashes only where it forks off. A new stack is written in one piece
 * and attached with one compare-and-swap. There is no table to grow, and nothing to merge.
 */
#pragma once

#include "base/slab.h"

#define STACK_LEAF_BIT 0x80000000U

struct stack {
	_Atomic uint32_t next[2]; /* in its bucket, chosen by the next bit of the hash */
	uint32_t number;	  /* above its parent's */
	uint32_t parent_plus_one, shared;
	uint32_t frames[]; /* from depth `shared` on. The last has STACK_LEAF_BIT */
};

/* Zeroes, and then stack_tree_init. */
struct stack_tree {
	_Atomic uint32_t *buckets;
	unsigned bucket_bits;
	struct slab words;
	struct slab places; /* in `words`, by number */
};

struct stack_step {
	uint32_t frame;
	uint32_t hash; /* of all frames up to this one */
};

/* The words that one thread fills. Zeroes make it. */
struct stack_room {
	uint32_t next, left;
};

MUST struct pidx_error *stack_tree_init(struct stack_tree *tree, uint64_t samples);
void stack_tree_deinit(struct stack_tree *tree);
/*
 * Finds or adds a stack of `count` frames. `owners` gets the stack that holds each, root first, and
 * so ends with the stack itself. The first `known` are left from an earlier call, in which none was
 * the leaf; `steps` are the others.
 */
MUST struct pidx_error *stack_tree_add(struct stack_tree *tree, struct stack_room *room,
				       const struct stack_step *steps, size_t known, size_t count,
				       const struct stack **owners);

static inline uint32_t stack_tree_count(const struct stack_tree *tree)
{
	return tree->places.count;
}

static inline struct stack *stack_tree_at_place(const struct stack_tree *tree, uint32_t place)
{
	return slab_at(&tree->words, sizeof(uint32_t), place);
}

static inline const struct stack *stack_tree_at(const struct stack_tree *tree, uint32_t number)
{
	return stack_tree_at_place(tree,
				   *(uint32_t *)slab_at(&tree->places, sizeof(uint32_t), number));
}

static inline _Atomic uint32_t *stack_tree_bucket(const struct stack_tree *tree, uint32_t hash)
{
	return &tree->buckets[hash >> (32 - tree->bucket_bits)];
}

/*
 * `before` is the hash of the caller's step, or 0 at the root. No bucket depends on where the last
 * fork led, so all that a lookup may need can be fetched ahead: here, and then by stack_tree_fetch.
 */
static inline struct stack_step stack_tree_step(const struct stack_tree *tree, uint32_t before,
						uint32_t frame)
{
	uint32_t hash =
		(uint32_t)((((uint64_t)before << 32 | frame) + 1) * 0x9e3779b97f4a7c15 >> 32);

	__builtin_prefetch((const void *)stack_tree_bucket(tree, hash));
	return (struct stack_step){ frame, hash };
}

static inline void stack_tree_fetch(const struct stack_tree *tree, struct stack_step step)
{
	__builtin_prefetch(
		stack_tree_at_place(tree, atomic_load_explicit(stack_tree_bucket(tree, step.hash),
							       memory_order_relaxed)));
}
