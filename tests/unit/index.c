#include "unit.h"

#include "base/parallel.h"
#include "build/stack_tree.h"
#include "index/block.h"

PROPERTY(a_block_gives_back_its_rows, 40)
{
	SCOPED(release_memory) struct block_rows *rows = calloc(1, sizeof(*rows));
	SCOPED(vec_deinit) vec_u8 encoded = { 0 };
	struct block block;

	assert_non_null(rows);
	rows->count = BELOW(300);
	for (size_t name = 0; name < COLUMNS; name++) {
		uint64_t base = random_next(random), mask = BELOW(4) ? UINT64_MAX >> BELOW(64) : 0;

		for (size_t i = 0; i < rows->count; i++)
			rows->values[name][i] = base + (random_next(random) & mask);
	}
	ok(block_encode(rows, &encoded));
	assert_true(block_decode((struct bytes){ encoded.at, encoded.count }, &block));
	assert_int_equal(block.rows, rows->count);
	for (enum column_name name = 0; name < COLUMNS; name++)
		for (size_t i = 0; i < rows->count; i++)
			assert_int_equal(block_at(&block, name, i), rows->values[name][i]);
	assert_false(block_decode((struct bytes){ encoded.at, BELOW(encoded.count) }, &block));
}

enum {
	STACKS = 20000,
	DEPTH = 8,
	THREADS = 4
};

struct race {
	struct stack_tree tree;
	uint32_t leaves[THREADS][STACKS];
};

static void frames_of(uint64_t stack, uint32_t *frames)
{
	for (size_t depth = 0; depth < DEPTH; depth++)
		frames[depth] = (uint32_t)random_below(&stack, 2 + depth);
}

static struct pidx_error *add_all_stacks(void *context, unsigned worker, size_t thread)
{
	struct race *race = context;
	uint32_t frames[DEPTH], nodes[DEPTH];

	(void)worker;
	for (size_t stack = 0; stack < STACKS; stack++) {
		frames_of(stack, frames);
		TRY(stack_tree_extend(&race->tree, 0, frames, DEPTH, nodes));
		race->leaves[thread][stack] = nodes[DEPTH - 1];
	}
	return NULL;
}

TEST(threads_that_add_the_same_stacks_get_the_same_nodes)
{
	SCOPED(release_memory) struct race *race = calloc(1, sizeof(*race));
	uint32_t frames[DEPTH];

	ok(race ? stack_tree_init(&race->tree) : error_no_memory());
	ok(parallel_for(THREADS, THREADS, add_all_stacks, race));
	for (size_t thread = 1; thread < THREADS; thread++)
		assert_memory_equal(race->leaves[thread], race->leaves[0], sizeof(race->leaves[0]));
	for (size_t stack = 0; stack < STACKS; stack++) {
		uint32_t number = race->leaves[0][stack];

		frames_of(stack, frames);
		for (size_t depth = DEPTH; depth--;
		     number = stack_tree_node(&race->tree, number)->parent) {
			assert_int_equal(stack_tree_node(&race->tree, number)->frame,
					 frames[depth]);
			assert_true(stack_tree_node(&race->tree, number)->parent < number);
		}
		assert_int_equal(number, 0);
	}
	slab_deinit(&race->tree.nodes);
}
