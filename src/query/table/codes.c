#include "query/table/codes.h"

enum {
	ROWS_PER_STACK = 8 /* from so many on, it pays to look up each stack's leaf just once */
};

struct code_number {
	struct code_key key;
	uint32_t plus_one;
};

/* Both lead to numbers plus one, and start as zeroes. */
struct numberer {
	struct grouping *grouping;
	vec_u32 of_function;
	DICT(struct code_number) with_place;
};

static void numberer_deinit(struct numberer *numberer)
{
	vec_deinit(&numberer->of_function);
	dict_deinit(&numberer->with_place);
}

static struct pidx_error *number_anew(struct numberer *numberer, uint32_t function, uint32_t source,
				      uint32_t *number)
{
	struct grouping *grouping = numberer->grouping;
	struct row_key key = { 0 };
	struct code_number *placed = NULL;

	grouping_key_of_code(grouping, function, source, &key);
	struct code_key code = { key.function, key.file, key.line };

	if (code.file || code.line)
		TRY(dict_get(&numberer->with_place, &code, &placed));
	uint32_t *plus_one = placed ? &placed->plus_one : &numberer->of_function.at[code.function];

	if (!*plus_one) {
		TRY(vec_push(&grouping->codes, code));
		*plus_one = (uint32_t)grouping->codes.count;
	}
	*number = *plus_one - 1;
	return NULL;
}

static inline struct pidx_error *number_frame(struct numberer *numberer, size_t number,
					      uint32_t *out)
{
	const struct grouping *grouping = numberer->grouping;
	const struct index_frame *frame = &grouping->selection->index->tables.frames[number];
	uint32_t source = grouping_needs_sources(grouping) ? frame->source : 0;
	uint32_t function = grouping->function_stands_for.count
				    ? grouping->function_stands_for.at[frame->function]
				    : 0;
	uint32_t plus_one = source ? 0 : numberer->of_function.at[function];

	*out = plus_one - 1;
	return plus_one ? NULL : number_anew(numberer, frame->function, source, out);
}

/* Stacks are numbered as the build met them, so the hot codes get the first numbers, side by side.
 */
static struct pidx_error *number_stacks(struct numberer *numberer)
{
	struct pidx_index *index = numberer->grouping->selection->index;
	vec_u32 *codes = &numberer->grouping->code_of_stack;
	SCOPED(vec_deinit) vec_u32 of_frame = { 0 }; /* plus one */

	TRY(vec_resize(&of_frame, index_count(index, ARRAY_FRAMES)));
	TRY(vec_reserve(codes, (size_t)index->summary.stack_count));
	codes->count = (size_t)index->summary.stack_count;
	for (uint32_t first = 0; first < codes->count; first += CHUNK_ROWS) {
		const struct column *columns;

		TRY(index_chunk_of(index, CHUNK_OF_STACKS, first, &columns));
		uint32_t *leaves = codes->at + first, *end = leaves + columns[STACK_LEAF].count;

		column_unpack_narrow(&columns[STACK_LEAF], 0, columns[STACK_LEAF].count, leaves);
		for (uint32_t *leaf = leaves; leaf < end; leaf++) {
			uint32_t *known = &of_frame.at[*leaf];

			if (!*known) {
				TRY(number_frame(numberer, *leaf, known));
				++*known;
			}
			*leaf = *known - 1;
		}
	}
	return NULL;
}

/* A frame is ten times as large as a number, so these stay in the cache where the frames would not.
 */
struct pidx_error *codes_make(struct grouping *grouping)
{
	const struct pidx_index *index = grouping->selection->index;
	SCOPED(numberer_deinit) struct numberer numberer = { .grouping = grouping };
	uint64_t rows;

	TRY(vec_resize(&numberer.of_function, grouping->function_stands_for.count + 1));
	TRY(selection_count(grouping->selection, grouping_needs_each_sample(grouping), &rows));
	if (rows / ROWS_PER_STACK >= index->summary.stack_count)
		return number_stacks(&numberer);
	TRY(vec_resize(&grouping->code_of_frame, index_count(index, ARRAY_FRAMES)));
	for (size_t i = 0; i < grouping->code_of_frame.count; i++)
		TRY(number_frame(&numberer, i, &grouping->code_of_frame.at[i]));
	return NULL;
}

struct pidx_error *codes_find(const struct grouping *grouping, const struct picked *picked,
			      uint32_t *restrict numbers)
{
	const uint32_t *codes = grouping->code_of_stack.at;

	if (codes) {
		picked_numbers(picked, COLUMN_STACK, numbers);
	} else {
		TRY(picked_stacks(grouping->selection->index, picked, STACK_LEAF, numbers));
		codes = grouping->code_of_frame.at;
	}
#pragma GCC unroll 4
	for (size_t i = 0, count = picked->count; i < count; i++)
		numbers[i] = codes[numbers[i]];
	return NULL;
}
