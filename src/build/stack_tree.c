#include "build/stack_tree.h"

#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

enum {
	FEWEST_BUCKET_BITS = 8,
	MOST_BUCKET_BITS = 22,
	HEADER_WORDS = sizeof(struct stack) / sizeof(uint32_t)
};

struct pidx_error *stack_tree_init(struct stack_tree *tree, uint64_t samples)
{
	tree->bucket_bits = FEWEST_BUCKET_BITS;
	while (tree->bucket_bits < MOST_BUCKET_BITS && samples >> tree->bucket_bits > 1)
		tree->bucket_bits++;
	tree->buckets = calloc((size_t)1 << tree->bucket_bits, sizeof(*tree->buckets));
	if (!tree->buckets)
		return error_no_memory();
	prefer_huge_pages((void *)tree->buckets, sizeof(*tree->buckets) << tree->bucket_bits);
	return NULL;
}

void stack_tree_deinit(struct stack_tree *tree)
{
	free((void *)tree->buckets);
	slab_deinit(&tree->words);
	slab_deinit(&tree->places);
}

static inline _Atomic uint32_t *bucket_of(const struct stack_tree *tree, uint32_t hash)
{
	return &tree->buckets[hash >> (32 - tree->bucket_bits)];
}

/* Returns the stack that forks off there, or NULL with `*link` where it would be attached. */
static inline const struct stack *find_fork(const struct stack_tree *tree, uint32_t parent_plus_one,
					    uint32_t depth, uint32_t frame, uint32_t hash,
					    _Atomic uint32_t **link)
{
	*link = bucket_of(tree, hash);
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

/* No bucket depends on where the last fork led, so all that a lookup may need is fetched at once.
 */
static inline void fetch_forks(const struct stack_tree *tree, struct stack_step *steps,
			       size_t count, size_t known)
{
	uint64_t hash = known ? steps[known - 1].hash : 0;

	for (size_t depth = known; depth < count; depth++) {
		steps[depth].hash = (uint32_t)(hash = ((hash << 32 | steps[depth].frame) + 1) *
							      0x9e3779b97f4a7c15 >>
						      32);
		uint32_t place = atomic_load_explicit(bucket_of(tree, steps[depth].hash),
						      memory_order_relaxed);

		__builtin_prefetch(stack_tree_at_place(tree, place));
	}
}

static struct pidx_error *write_stack(struct stack_tree *tree, struct stack_room *room,
				      uint32_t parent_plus_one, const struct stack_step *steps,
				      size_t shared, size_t count, uint32_t *place)
{
	uint32_t own = (uint32_t)(count - shared);

	if (room->left < HEADER_WORDS + own) {
		TRY(slab_add(&tree->words, sizeof(uint32_t), SLAB_SEGMENT, &room->next));
		room->next++; /* place 0 is none */
		room->left = SLAB_SEGMENT - 1;
	}
	struct stack *stack = stack_tree_at_place(tree, *place = room->next);

	room->next += HEADER_WORDS + own;
	room->left -= HEADER_WORDS + own;
	TRY(slab_add(&tree->places, sizeof(uint32_t), 1, &stack->number));
	*(uint32_t *)slab_at(&tree->places, sizeof(uint32_t), stack->number) = *place;
	stack->parent_plus_one = parent_plus_one;
	stack->shared = (uint32_t)shared;
	for (uint32_t i = 0; i < own; i++)
		stack->frames[i] = steps[shared + i].frame | (i + 1 == own ? STACK_LEAF_BIT : 0);
	return NULL;
}

struct pidx_error *stack_tree_add(struct stack_tree *tree, struct stack_room *room,
				  struct stack_step *steps, size_t count, size_t known)
{
	const struct stack *owner = known ? steps[known - 1].owner : NULL;

	fetch_forks(tree, steps, count, known);

	for (size_t depth = known; depth < count; steps[depth++].owner = owner) {
		uint32_t frame = steps[depth].frame | (depth + 1 == count ? STACK_LEAF_BIT : 0);

		if (owner && owner->frames[depth - owner->shared] == frame)
			continue;
		uint32_t parent_plus_one = owner ? owner->number + 1 : 0, place;
		_Atomic uint32_t *link;

		/* If another thread takes the link first, ours stays unsampled. That is rare. */
		while (!(owner = find_fork(tree, parent_plus_one, (uint32_t)depth, frame,
					   steps[depth].hash, &link))) {
			TRY(write_stack(tree, room, parent_plus_one, steps, depth, count, &place));
			atomic_compare_exchange_strong(link, &(uint32_t){ 0 }, place);
		}
	}
	return NULL;
}
