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

/* A frame of the stack in hand, and what stack_tree_add has found out about it. */
struct stack_step {
	const struct stack *owner; /* which holds it */
	uint32_t frame, hash;	   /* the hash is of all frames up to this one */
};

/* The words that one thread fills. Zeroes make it. */
struct stack_room {
	uint32_t next, left;
};

MUST struct pidx_error *stack_tree_init(struct stack_tree *tree, uint64_t samples);
void stack_tree_deinit(struct stack_tree *tree);
/*
 * Finds or adds the stack with these frames, root first; it becomes the owner of the last. The
 * first `known` are left from an earlier call, in which none was the leaf.
 */
MUST struct pidx_error *stack_tree_add(struct stack_tree *tree, struct stack_room *room,
				       struct stack_step *steps, size_t count, size_t known);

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
