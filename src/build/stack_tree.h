/*
 * The prefix tree of all stacks, which the threads of a build extend together without locks.
 *
 * The children of a node form a search tree by the bits of their frame's hash. Below a new node
 * there is nothing to find, so the rest of a new stack is written in one piece, with no lookups,
 * and attached with one compare-and-swap. There is no table to grow, and nothing to merge.
 */
#pragma once

#include "base/slab.h"

struct stack_node {
	uint32_t parent, frame;
	_Atomic uint32_t child, sibling[2];
};

/* Zeroes, and then stack_tree_init. Node 0 is the empty stack. */
struct stack_tree {
	struct slab nodes;
};

MUST struct pidx_error *stack_tree_init(struct stack_tree *tree);
/* Follows `frames`, root first, from the node `from`. Gives the node that each one leads to. */
MUST struct pidx_error *stack_tree_extend(struct stack_tree *tree, uint32_t from,
					  const uint32_t *frames, size_t count, uint32_t *nodes);

static inline struct stack_node *stack_tree_node(const struct stack_tree *tree, uint32_t number)
{
	return slab_at(&tree->nodes, sizeof(struct stack_node), number);
}
