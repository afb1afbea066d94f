#include "query/table/codes.h"

#include "base/dict.h"

enum {
	ROWS_PER_STACK = 8 /* from so many on, it pays to look up each stack's leaf just once */
};

struct code_number {
	struct code_key key;
	uint32_t plus_one;
};

/* Both lead to numbers plus one, and start as zeroes. */
struct numberer {
	struct pidx_index *index;
	struct coding coding;
	struct codes *codes;
	vec_u32 of_function;
	DICT(struct code_number) with_place;
};

static void numberer_deinit(struct numberer *numberer)
{
	vec_deinit(&numberer->of_function);
	dict_deinit(&numberer->with_place);
}

void codes_deinit(struct codes *codes)
{
	vec_deinit(&codes->list);
	vec_deinit(&codes->of_frame);
	vec_deinit(&codes->of_stack);
}

static inline struct pidx_error *number_frame(struct numberer *numberer, size_t number,
					      uint32_t *out)
{
	const struct index_tables *tables = &numberer->index->tables;
	struct code_key code =
		code_key_of(numberer->coding, tables, tables->frames[number].function,
			    tables->frames[number].source);
	uint32_t *plus_one = &numberer->of_function.at[code.function];

	if (code.file || code.line) {
		struct code_key wanted = code;
		struct code_number *placed;

		TRY(dict_get(&numberer->with_place, &wanted, &placed));
		plus_one = &placed->plus_one;
	}
	if (!*plus_one) {
		TRY(vec_push(&numberer->codes->list, code));
		*plus_one = (uint32_t)numberer->codes->list.count;
	}
	*out = *plus_one - 1;
	return NULL;
}

/* Stacks are numbered as the build met them, so the hot codes get the first numbers, side by side.
 */
static struct pidx_error *number_stacks(struct numberer *numberer)
{
	struct pidx_index *index = numberer->index;
	vec_u32 *codes = &numberer->codes->of_stack;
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
static struct pidx_error *number_frames(struct numberer *numberer)
{
	vec_u32 *codes = &numberer->codes->of_frame;

	TRY(vec_resize(codes, index_count(numberer->index, ARRAY_FRAMES)));
	for (size_t i = 0; i < codes->count; i++)
		TRY(number_frame(numberer, i, &codes->at[i]));
	return NULL;
}

struct pidx_error *codes_make(struct pidx_index *index, struct coding coding, uint64_t rows,
			      struct codes *out)
{
	SCOPED(numberer_deinit) struct numberer numberer = { index, coding, .codes = out };

	TRY(vec_resize(&numberer.of_function, coding.function_stands_for->count + 1));
	return rows && rows / ROWS_PER_STACK >= index->summary.stack_count
		       ? number_stacks(&numberer)
		       : number_frames(&numberer);
}

struct pidx_error *codes_find(const struct codes *codes, struct pidx_index *index,
			      const struct picked *picked, uint32_t *restrict numbers)
{
	const uint32_t *of_number = codes->of_stack.count ? codes->of_stack.at : codes->of_frame.at;

	if (codes->of_stack.count)
		picked_numbers(picked, COLUMN_STACK, numbers);
	else
		TRY(picked_stacks(index, picked, STACK_LEAF, numbers));
#pragma GCC unroll 4
	for (size_t i = 0, count = picked->count; i < count; i++)
		numbers[i] = of_number[numbers[i]];
	return NULL;
}
