/* Writing the distinct stacks, and their paths. */
#include "build/paths.h"

#include "base/parallel.h"
#include "build/path_order.h"

enum {
	AHEAD = 16 /* stacks, which in the new order lie all over memory */
};

struct lister {
	const uint32_t *frame_numbers;
	struct index_writer *writer;
	const struct stack_tree *tree;
	struct path_order order;
	struct scratch {
		_Alignas(64) vec_u64 columns[PATH_COLUMNS];
		vec_u8 encoded;
	} workers[PARALLEL_MAX];
};

static void lister_deinit(struct lister *lister)
{
	path_order_deinit(&lister->order);
	for (struct scratch *scratch = lister->workers; scratch < lister->workers + PARALLEL_MAX;
	     scratch++) {
		for (size_t i = 0; i < PATH_COLUMNS; i++)
			vec_deinit(&scratch->columns[i]);
		vec_deinit(&scratch->encoded);
	}
}

static uint32_t stored_frame(const struct lister *lister, uint32_t frame)
{
	return lister->frame_numbers[frame & ~STACK_LEAF_BIT];
}

static struct pidx_error *list_stacks(const struct lister *lister, uint32_t first, uint32_t end,
				      vec_u64 *columns)
{
	for (uint32_t number = first; number < end; number++) {
		const uint32_t *frame = stack_tree_at(lister->tree, number)->frames;

		while (!(*frame & STACK_LEAF_BIT))
			frame++;
		TRY(vec_push(&columns[STACK_LEAF], stored_frame(lister, *frame)));
		TRY(vec_push(&columns[STACK_PATH], lister->order.paths[number + 1]));
	}
	return NULL;
}

static struct pidx_error *list_paths(const struct lister *lister, uint32_t first, uint32_t end,
				     vec_u64 *columns)
{
	const uint32_t *stacks = lister->order.stacks;
	vec_u64 *frames = &columns[PATH_FRAMES];

	for (uint32_t path = first; path < end; path++) {
		const struct stack *stack = stack_tree_at(lister->tree, stacks[path]);
		const uint32_t *frame = stack->frames;

		if (end - path > AHEAD)
			__builtin_prefetch(
				stack_tree_at(lister->tree, stacks[path + AHEAD])->frames);
		TRY(vec_push(&columns[PATH_PARENT],
			     stack->shared ? lister->order.paths[stack->parent_plus_one] : path));
		TRY(vec_push(&columns[PATH_SHARED], stack->shared));
		TRY(vec_push(&columns[PATH_FIRST], frames->count));
		do
			TRY(vec_push(frames, stored_frame(lister, *frame)));
		while (!(*frame++ & STACK_LEAF_BIT));
	}
	return vec_push(&columns[PATH_FIRST], frames->count);
}

static struct pidx_error *write_chunk(void *context, unsigned worker, size_t item)
{
	struct lister *lister = context;
	struct scratch *scratch = &lister->workers[worker];
	enum chunk_kind kind = item % CHUNK_KINDS;
	uint32_t chunk = (uint32_t)(item / CHUNK_KINDS), first = chunk << CHUNK_BITS,
		 count = stack_tree_count(lister->tree),
		 end = count - first > CHUNK_ROWS ? first + CHUNK_ROWS : count;

	TRY((kind == CHUNK_OF_STACKS ? list_stacks : list_paths)(lister, first, end,
								 scratch->columns));
	scratch->encoded.count = 0;
	for (vec_u64 *column = scratch->columns; column < scratch->columns + chunk_columns(kind);
	     column++) {
		TRY(column_encode(column->at, column->count, &scratch->encoded));
		column->count = 0;
	}
	TRY(columns_end(&scratch->encoded));
	return index_write_chunk(lister->writer, kind, chunk, &scratch->encoded);
}

struct pidx_error *paths_write(struct stack_tree *tree, const uint32_t *frame_numbers,
			       struct jobs jobs, struct index_writer *writer, uint64_t *stack_count)
{
	SCOPED(lister_deinit)
	struct lister lister = { .frame_numbers = frame_numbers, .writer = writer, .tree = tree };

	*stack_count = stack_tree_count(lister.tree);
	TRY(path_order_make(tree, frame_numbers, jobs, &lister.order));
	TRY(parallel_for(jobs, CHUNK_KINDS * chunks_for(*stack_count), write_chunk, &lister));
	stack_tree_deinit(tree);
	return NULL;
}
