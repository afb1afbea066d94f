#include "build/stack_tree.h"

struct pidx_error *stack_tree_init(struct stack_tree *tree)
{
	uint32_t root;

	return slab_add(&tree->nodes, sizeof(struct stack_node), 1, &root);
}

/* Returns the child, or 0 with `*link` where it would be attached. */
static inline uint32_t find_child(const struct stack_tree *tree, uint32_t parent, uint32_t frame,
				  _Atomic uint32_t **link)
{
	uint32_t number;

	*link = &stack_tree_node(tree, parent)->child;
	/* Multiplying by an odd number keeps frames distinct, so no path is longer than 32. */
	for (uint32_t hash = frame * 0x9e3779b1;
	     (number = atomic_load_explicit(*link, memory_order_acquire)); hash <<= 1) {
		struct stack_node *node = stack_tree_node(tree, number);

		if (node->frame == frame)
			break;
		*link = &node->sibling[hash >> 31];
	}
	return number;
}

static struct pidx_error *write_branch(struct stack_tree *tree, uint32_t parent,
				       const uint32_t *frames, size_t count, uint32_t *nodes)
{
	uint32_t first;

	TRY(slab_add(&tree->nodes, sizeof(struct stack_node), (uint32_t)count, &first));
	for (uint32_t i = 0; i < count; i++) {
		struct stack_node *node = stack_tree_node(tree, first + i);

		node->parent = parent;
		node->frame = frames[i];
		atomic_store_explicit(&node->child, i + 1 < count ? first + i + 1 : 0,
				      memory_order_relaxed);
		parent = nodes[i] = first + i;
	}
	return NULL;
}

struct pidx_error *stack_tree_extend(struct stack_tree *tree, uint32_t from, const uint32_t *frames,
				     size_t count, uint32_t *nodes)
{
	for (size_t i = 0; i < count;) {
		_Atomic uint32_t *link;
		uint32_t child = find_child(tree, from, frames[i], &link);

		if (child) {
			from = nodes[i++] = child;
			continue;
		}
		/* If another thread takes the link first, this branch stays unused. That is rare.
		 */
		TRY(write_branch(tree, from, frames + i, count - i, nodes + i));
		if (atomic_compare_exchange_strong(link, &child, nodes[i]))
			break;
	}
	return NULL;
}
