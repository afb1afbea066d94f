#include "rows/block_rows.h"

void block_rows_deinit(struct block_rows *block)
{
	vec_deinit(&block->aside);
	vec_deinit(&block->addresses.values);
}

struct pidx_error *block_rows_encode(struct block_rows *block, vec_u8 out[HALVES])
{
	for (unsigned half = 0; half < HALVES; half++) {
		out[half].count = 0;
		for (size_t name = half_first_column(half); name < half_first_column(half + 1);
		     name++) {
			const vec_u64 *list =
				name == COLUMN_ASIDE ? &block->aside : &block->addresses.values;

			TRY(column_is_a_list(name)
				    ? column_encode(list->at, list->count, &out[half])
				    : column_encode(block->values[name], block->count, &out[half]));
		}
		TRY(columns_end(&out[half]));
	}
	block->count = block->aside.count = block->addresses.values.count = 0;
	return NULL;
}
