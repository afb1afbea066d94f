/* Putting the distinct stacks in depth-first order, and writing them. */
#include "build/paths.h"

#include "base/parallel.h"
#include "base/sort.h"

enum {
	AHEAD = 16 /* stacks, which in the new order lie all over memory */
};

struct orderer {
	const uint32_t *frame_numbers;
	struct index_writer *writer;
	const struct stack_tree *tree;
	/* By the number of a stack plus one; item 0 is above the roots. */
	vec_u32 parents, paths;
	vec_u32 stack_of_path;
	struct scratch {
		_Alignas(64) vec_u64 columns[PATH_COLUMNS];
		vec_u8 encoded;
	} workers[PARALLEL_MAX];
};

static void orderer_deinit(struct orderer *orderer)
{
	vec_deinit(&orderer->parents);
	vec_deinit(&orderer->paths);
	vec_deinit(&orderer->stack_of_path);
	for (struct scratch *scratch = orderer->workers; scratch < orderer->workers + PARALLEL_MAX;
	     scratch++) {
		for (size_t i = 0; i < PATH_COLUMNS; i++)
			vec_deinit(&scratch->columns[i]);
		vec_deinit(&scratch->encoded);
	}
}

static uint32_t stored_frame(const struct orderer *orderer, uint32_t frame)
{
	return orderer->frame_numbers[frame & ~STACK_LEAF_BIT];
}

/*
 * The stacks that fork off one follow it from the deepest fork to the shallowest, and those of one
 * fork go by frame, which puts a function's frames side by side.
 */
static struct pidx_error *number_paths(struct orderer *orderer)
{
	uint32_t count = stack_tree_count(orderer->tree);
	SCOPED(vec_deinit) vec_keyed order = { 0 }, spare = { 0 };
	SCOPED(vec_deinit) vec_u32 taken = { 0 };

	TRY(vec_reserve(&order, count));
	TRY(vec_resize(&orderer->parents, count + 1));
	TRY(vec_resize(&orderer->paths, count + 1));
	TRY(vec_resize(&taken, count + 1));
	uint32_t *parents = orderer->parents.at, *paths = orderer->paths.at, *below = paths;

	for (; order.count < count; order.count++) {
		const struct stack *stack = stack_tree_at(orderer->tree, (uint32_t)order.count);

		parents[order.count + 1] = stack->parent_plus_one;
		order.at[order.count] = (struct keyed){
			(uint64_t)~stack->shared << 32 | stored_frame(orderer, stack->frames[0]),
			(uint64_t)stack->parent_plus_one << 32 | (order.count + 1)
		};
	}
	for (uint32_t i = count; i; i--)
		below[parents[i]] += below[i] + 1;
	TRY(sort_keyed(&order, &spare));
	/* Each count of stacks below gives way to the distance from the parent. */
	vec_each(item, &order) {
		uint32_t stack = (uint32_t)item->value, *before = &taken.at[item->value >> 32];
		uint32_t size = below[stack] + 1;

		paths[stack] = *before + 1;
		*before += size;
	}
	paths[0] = UINT32_MAX;
	for (uint32_t i = 1; i <= count; i++) {
		paths[i] += paths[parents[i]];
		taken.at[paths[i]] = i - 1;
	}
	orderer->stack_of_path = taken;
	taken = (vec_u32){ 0 };
	return NULL;
}

static struct pidx_error *list_stacks(const struct orderer *orderer, uint32_t first, uint32_t end,
				      vec_u64 *columns)
{
	for (uint32_t number = first; number < end; number++) {
		const uint32_t *frame = stack_tree_at(orderer->tree, number)->frames;

		while (!(*frame & STACK_LEAF_BIT))
			frame++;
		TRY(vec_push(&columns[STACK_LEAF], stored_frame(orderer, *frame)));
		TRY(vec_push(&columns[STACK_PATH], orderer->paths.at[number + 1]));
	}
	return NULL;
}

static struct pidx_error *list_paths(const struct orderer *orderer, uint32_t first, uint32_t end,
				     vec_u64 *columns)
{
	const uint32_t *stacks = orderer->stack_of_path.at;
	vec_u64 *frames = &columns[PATH_FRAMES];

	for (uint32_t path = first; path < end; path++) {
		const struct stack *stack = stack_tree_at(orderer->tree, stacks[path]);
		const uint32_t *frame = stack->frames;

		if (end - path > AHEAD)
			__builtin_prefetch(
				stack_tree_at(orderer->tree, stacks[path + AHEAD])->frames);
		TRY(vec_push(&columns[PATH_PARENT],
			     stack->shared ? orderer->paths.at[stack->parent_plus_one] : path));
		TRY(vec_push(&columns[PATH_SHARED], stack->shared));
		TRY(vec_push(&columns[PATH_FIRST], frames->count));
		do
			TRY(vec_push(frames, stored_frame(orderer, *frame)));
		while (!(*frame++ & STACK_LEAF_BIT));
	}
	return vec_push(&columns[PATH_FIRST], frames->count);
}

static struct pidx_error *write_chunk(void *context, unsigned worker, size_t item)
{
	struct orderer *orderer = context;
	struct scratch *scratch = &orderer->workers[worker];
	enum chunk_kind kind = item % CHUNK_KINDS;
	uint32_t chunk = (uint32_t)(item / CHUNK_KINDS), first = chunk << CHUNK_BITS,
		 count = stack_tree_count(orderer->tree),
		 end = count - first > CHUNK_ROWS ? first + CHUNK_ROWS : count;

	TRY((kind == CHUNK_OF_STACKS ? list_stacks : list_paths)(orderer, first, end,
								 scratch->columns));
	scratch->encoded.count = 0;
	for (vec_u64 *column = scratch->columns; column < scratch->columns + chunk_columns(kind);
	     column++) {
		TRY(column_encode(column->at, column->count, &scratch->encoded));
		column->count = 0;
	}
	TRY(columns_end(&scratch->encoded));
	return index_write_chunk(orderer->writer, kind, chunk, &scratch->encoded);
}

struct pidx_error *paths_write(struct stack_tree *tree, const uint32_t *frame_numbers,
			       unsigned jobs, struct index_writer *writer, uint64_t *stack_count)
{
	SCOPED(orderer_deinit)
	struct orderer orderer = { .frame_numbers = frame_numbers, .writer = writer, .tree = tree };

	*stack_count = stack_tree_count(orderer.tree);
	TRY(number_paths(&orderer));
	TRY(parallel_for(jobs, CHUNK_KINDS * chunks_for(*stack_count), write_chunk, &orderer));
	stack_tree_deinit(tree);
	return NULL;
}
