/*
 * The stacks that fork off one follow it from the deepest fork to the shallowest, and those of one
 * fork go by frame, which puts a function's frames side by side. A stack's number is above its
 * parent's, so one pass in each direction does all that depends on the shape of the tree.
 */
#include "build/path_order.h"

#include "base/arena.h"
#include "base/parallel.h"
#include "base/sort.h"

enum {
	SLICE_STACKS = 1 << 14,
	AHEAD = 24
};

/* By the number of a stack plus one; the first is above the roots. */
struct node {
	uint32_t below; /* stacks */
	uint32_t first_child;
	uint32_t shared, frame; /* its fork */
};

struct orderer {
	const struct stack_tree *tree;
	const uint32_t *frame_numbers;
	uint32_t count; /* of nodes */
	struct node *nodes;
	uint32_t *parents;
	/* First the next sibling, then the distance from the parent's path, and then the path. */
	uint32_t *links;
	struct {
		_Alignas(64) vec_keyed children, spare;
	} workers[PARALLEL_MAX];
};

void path_order_deinit(struct path_order *order)
{
	free(order->paths);
	free(order->stacks);
}

static void orderer_deinit(struct orderer *orderer)
{
	free(orderer->nodes);
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		vec_deinit(&orderer->workers[i].children);
		vec_deinit(&orderer->workers[i].spare);
	}
}

static uint32_t slice_end(const struct orderer *orderer, size_t slice)
{
	return orderer->count / SLICE_STACKS > slice ? (uint32_t)(slice + 1) * SLICE_STACKS
						     : orderer->count;
}

static struct pidx_error *describe_slice(void *context, unsigned worker, size_t slice)
{
	const struct orderer *orderer = context;

	(void)worker;
	for (uint32_t i = slice ? slice_end(orderer, slice - 1) : 1,
		      end = slice_end(orderer, slice);
	     i < end; i++) {
		const struct stack *stack = stack_tree_at(orderer->tree, i - 1);

		orderer->parents[i] = stack->parent_plus_one;
		orderer->links[i] = 0;
		orderer->nodes[i] = (struct node){
			.shared = stack->shared,
			.frame = orderer->frame_numbers[stack->frames[0] & ~STACK_LEAF_BIT]
		};
	}
	return NULL;
}

static void link_children(const struct orderer *orderer)
{
	struct node *nodes = orderer->nodes;
	const uint32_t *parents = orderer->parents;

	nodes[0] = (struct node){ 0 };
	for (uint32_t i = orderer->count - 1; i; i--) {
		struct node *parent = &nodes[parents[i]];

		if (i > AHEAD)
			__builtin_prefetch(&nodes[parents[i - AHEAD]], 1);
		parent->below += nodes[i].below + 1;
		orderer->links[i] = parent->first_child;
		parent->first_child = i;
	}
}

static struct pidx_error *order_slice(void *context, unsigned worker, size_t slice)
{
	struct orderer *orderer = context;
	const struct node *nodes = orderer->nodes;
	vec_keyed *children = &orderer->workers[worker].children;

	for (uint32_t i = (uint32_t)slice * SLICE_STACKS, end = slice_end(orderer, slice); i < end;
	     i++) {
		uint32_t distance = 1;

		if (end - i > AHEAD) {
			__builtin_prefetch(&nodes[nodes[i + AHEAD].first_child]);
			__builtin_prefetch(&orderer->links[nodes[i + AHEAD].first_child], 1);
		}
		children->count = 0;
		for (uint32_t child = nodes[i].first_child; child; child = orderer->links[child])
			TRY(vec_push(children,
				     (struct keyed){ (uint64_t)~nodes[child].shared << 32 |
							     nodes[child].frame,
						     child }));
		if (children->count > 1)
			TRY(sort_keyed(children, &orderer->workers[worker].spare));
		vec_each(child, children) {
			orderer->links[child->value] = distance;
			distance += nodes[child->value].below + 1;
		}
	}
	return NULL;
}

static void add_distances(const struct orderer *orderer)
{
	uint32_t *paths = orderer->links;

	paths[0] = UINT32_MAX;
	for (uint32_t i = 1; i < orderer->count; i++)
		paths[i] += paths[orderer->parents[i]];
}

/* The parents give way to the stack of each path. */
static struct pidx_error *invert_slice(void *context, unsigned worker, size_t slice)
{
	const struct orderer *orderer = context;

	(void)worker;
	for (uint32_t i = slice ? slice_end(orderer, slice - 1) : 1,
		      end = slice_end(orderer, slice);
	     i < end; i++)
		orderer->parents[orderer->links[i]] = i - 1;
	return NULL;
}

struct pidx_error *path_order_make(const struct stack_tree *tree, const uint32_t *frame_numbers,
				   struct jobs jobs, struct path_order *out)
{
	SCOPED(orderer_deinit)
	struct orderer orderer = { tree, frame_numbers, .count = stack_tree_count(tree) + 1 };
	size_t slices = (orderer.count + SLICE_STACKS - 1) / SLICE_STACKS;

	orderer.nodes = array_alloc(orderer.count, sizeof(*orderer.nodes));
	orderer.parents = out->stacks = array_alloc(orderer.count, sizeof(*out->stacks));
	orderer.links = out->paths = array_alloc(orderer.count, sizeof(*out->paths));
	if (!orderer.nodes || !orderer.parents || !orderer.links)
		return error_no_memory();
	TRY(parallel_for(jobs, slices, describe_slice, &orderer));
	link_children(&orderer);
	TRY(parallel_for(jobs, slices, order_slice, &orderer));
	add_distances(&orderer);
	return parallel_for(jobs, slices, invert_slice, &orderer);
}
