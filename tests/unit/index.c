#include "unit.h"

#include "base/parallel.h"
#include "build/stack_tree.h"
#include "index/block.h"

PROPERTY(columns_give_back_their_values, 600)
{
	SCOPED(vec_deinit) vec_u8 encoded = { 0 };
	struct column columns[4];
	uint64_t values[COUNT_OF(columns)][300], counts[COUNT_OF(columns)];

	for (size_t name = 0; name < COUNT_OF(columns); name++) {
		uint64_t base = random_next(random), mask = BELOW(4) ? UINT64_MAX >> BELOW(64) : 0;

		counts[name] = BELOW(COUNT_OF(values[name]));
		for (size_t i = 0; i < counts[name]; i++)
			values[name][i] = base + (random_next(random) & mask);
		ok(column_encode(values[name], counts[name], &encoded));
	}
	ok(columns_end(&encoded));
	assert_true(columns_decode((struct bytes){ encoded.at, encoded.count }, columns,
				   COUNT_OF(columns)));
	for (size_t name = 0; name < COUNT_OF(columns); name++) {
		uint64_t most = 0;

		assert_int_equal(columns[name].count, counts[name]);
		for (size_t i = 0; i < counts[name]; i++) {
			assert_int_equal(column_at(&columns[name], i), values[name][i]);
			most = values[name][i] > most ? values[name][i] : most;
		}
		assert_true(most == UINT64_MAX || column_stays_below(&columns[name], most + 1));
		assert_true(!counts[name] || !column_stays_below(&columns[name], most));
	}
	assert_false(columns_decode((struct bytes){ encoded.at, BELOW(encoded.count) }, columns,
				    COUNT_OF(columns)));
}

PROPERTY(columns_unpack_any_range_and_end_their_runs, 1500)
{
	SCOPED(vec_deinit) vec_u8 encoded = { 0 };
	uint64_t values[200], base = BELOW(1ULL << 40), spread = UINT64_MAX >> BELOW(64);
	uint32_t unpacked[COUNT_OF(values) + 1];
	size_t count = 1 + BELOW(COUNT_OF(values)), run = 1 + BELOW(60), first = BELOW(count),
	       wanted = BELOW(count - first + 1);
	struct column column;

	for (size_t i = 0; i < count; i++)
		values[i] = i && BELOW(run) ? values[i - 1] : base + BELOW(spread);
	ok(column_encode(values, count, &encoded));
	ok(columns_end(&encoded));
	assert_true(columns_decode((struct bytes){ encoded.at, encoded.count }, &column, 1));
	unpacked[wanted] = 77;
	column_unpack_narrow(&column, first, wanted, unpacked);
	for (size_t i = 0; i < wanted; i++)
		assert_int_equal(unpacked[i], (uint32_t)values[first + i]);
	assert_int_equal(unpacked[wanted], 77);
	for (size_t row = count, end = count; row--;) {
		end = row + 1 < count && values[row] != values[row + 1] ? row + 1 : end;
		assert_int_equal(column_run_end(&column, row), end);
	}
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

static size_t frames_of(const struct stack_tree *tree, uint64_t stack, struct stack_step *steps)
{
	for (size_t depth = 0; depth < DEPTH; depth++)
		steps[depth] = stack_tree_step(tree, depth ? steps[depth - 1].hash : 0,
					       (uint32_t)random_below(&stack, 2 + depth));
	return 1 + (size_t)random_below(&stack, DEPTH);
}

static struct pidx_error *add_all_stacks(void *context, unsigned worker, size_t thread)
{
	struct race *race = context;
	const struct stack *owners[DEPTH];
	struct stack_room room = { 0 };
	struct stack_step steps[DEPTH];

	(void)worker;
	for (size_t stack = 0; stack < STACKS; stack++) {
		size_t count = frames_of(&race->tree, stack, steps);

		TRY(stack_tree_add(&race->tree, &room, steps, 0, count, owners));
		race->leaves[thread][stack] = owners[count - 1]->number;
	}
	return NULL;
}

TEST(threads_that_add_the_same_stacks_get_the_same_numbers)
{
	SCOPED(release_memory) struct race *race = calloc(1, sizeof(*race));
	struct stack_step steps[DEPTH];

	ok(race ? stack_tree_init(&race->tree, STACKS / 16) : error_no_memory());
	ok(parallel_for(jobs_for(THREADS), THREADS, add_all_stacks, race));
	for (size_t thread = 1; thread < THREADS; thread++)
		assert_memory_equal(race->leaves[thread], race->leaves[0], sizeof(race->leaves[0]));
	for (size_t number = 0; number < STACKS; number++) {
		const struct stack *stack = stack_tree_at(&race->tree, race->leaves[0][number]);
		size_t count = frames_of(&race->tree, number, steps);

		steps[count - 1].frame |= STACK_LEAF_BIT;
		for (size_t depth = count; depth--;) {
			if (depth < stack->shared) {
				assert_in_range(stack->parent_plus_one, 1, stack->number);
				stack = stack_tree_at(&race->tree, stack->parent_plus_one - 1);
			}
			assert_int_equal(stack->frames[depth - stack->shared], steps[depth].frame);
		}
		assert_int_equal(stack->parent_plus_one, 0);
	}
	stack_tree_deinit(&race->tree);
}
