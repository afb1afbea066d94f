#include "build/stack_tree.h"

#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

enum {
	HEADER_WORDS = sizeof(struct stack) / sizeof(uint32_t)
};

struct pidx_error *stack_tree_init(struct stack_tree *tree, uint64_t samples)
{
	tree->bucket_bits = bucket_bits_for(samples);
	tree->buckets = table_alloc((size_t)1 << tree->bucket_bits, sizeof(*tree->buckets));
	/* Place 0 is none, and is fetched like any other. */
	return tree->buckets
		       ? slab_add(&tree->words, sizeof(uint32_t), SLAB_SEGMENT, &(uint32_t){ 0 })
		       : error_no_memory();
}

void stack_tree_deinit(struct stack_tree *tree)
{
	free((void *)tree->buckets);
	tree->buckets = NULL;
	slab_deinit(&tree->words);
	slab_deinit(&tree->places);
}

/* Returns the stack that forks off there, or NULL with `*link` where it would be attached. */
static inline const struct stack *find_fork(const struct stack_tree *tree, uint32_t parent_plus_one,
					    uint32_t depth, uint32_t frame, uint32_t hash,
					    _Atomic uint32_t **link)
{
	*link = stack_tree_bucket(tree, hash);
	for (uint32_t place; (place = atomic_load_explicit(*link, memory_order_acquire));
	     hash >>= 1) {
		struct stack *stack = stack_tree_at_place(tree, place);

		if (stack->frames[0] == frame && stack->parent_plus_one == parent_plus_one &&
		    stack->shared == depth)
			return stack;
		*link = &stack->next[hash & 1];
	}
	return NULL;
}

static struct pidx_error *write_stack(struct stack_tree *tree, struct stack_room *room,
				      uint32_t parent_plus_one, const struct stack_step *steps,
				      size_t shared, size_t count, uint32_t *place)
{
	uint32_t own = (uint32_t)(count - shared);

	if (room->left < HEADER_WORDS + own) {
		TRY(slab_add(&tree->words, sizeof(uint32_t), SLAB_SEGMENT, &room->next));
		room->left = SLAB_SEGMENT;
	}
	struct stack *stack = stack_tree_at_place(tree, *place = room->next);

	room->next += HEADER_WORDS + own;
	room->left -= HEADER_WORDS + own;
	TRY(slab_add(&tree->places, sizeof(uint32_t), 1, &stack->number));
	*(uint32_t *)slab_at(&tree->places, sizeof(uint32_t), stack->number) = *place;
	stack->parent_plus_one = parent_plus_one;
	stack->shared = (uint32_t)shared;
	for (uint32_t i = 0; i < own; i++)
		stack->frames[i] = steps[i].frame | (i + 1 == own ? STACK_LEAF_BIT : 0);
	return NULL;
}

struct pidx_error *stack_tree_add(struct stack_tree *tree, struct stack_room *room,
				  const struct stack_step *steps, size_t known, size_t count,
				  const struct stack **owners)
{
	const struct stack *owner = known ? owners[known - 1] : NULL;

	for (size_t depth = known; depth < count; owners[depth++] = owner, steps++) {
		uint32_t frame = steps->frame | (depth + 1 == count ? STACK_LEAF_BIT : 0);

		if (owner && owner->frames[depth - owner->shared] == frame)
			continue;
		uint32_t parent_plus_one = owner ? owner->number + 1 : 0, place;
		_Atomic uint32_t *link;

		/* If another thread takes the link first, ours stays unsampled. That is rare. */
		while (!(owner = find_fork(tree, parent_plus_one, (uint32_t)depth, frame,
					   steps->hash, &link))) {
			TRY(write_stack(tree, room, parent_plus_one, steps, depth, count, &place));
			atomic_compare_exchange_strong(link, &(uint32_t){ 0 }, place);
		}
	}
	return NULL;
}
