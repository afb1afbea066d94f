#include "query/select/timeless.h"

#include "query/select/events.h"

struct pidx_error *timeless_count(struct pidx_index *index, const char *events, uint64_t *count)
{
	SCOPED_VEC(bool) selected = { 0 };
	struct block block;

	*count = 0;
	TRY(index_load(index, INDEX_NEEDS(BLOCKS)));
	TRY(vec_resize(&selected, index_count(index, ARRAY_EVENTS)));
	events_select(index, events, selected.at);
	for (uint32_t i = 0; i < index_count(index, ARRAY_BLOCKS); i++) {
		const struct index_block *listed = &index->tables.blocks[i];

		if (listed->last_time < PIDX_NO_TIME || listed->flags & BLOCK_TOTALS)
			continue;
		TRY(index_block(index, i, false, &block));
		for (size_t row = 0; row < block.rows; row++)
			*count += block_at(&block, COLUMN_TIME, row) >= PIDX_NO_TIME &&
				  selected.at[block_at(&block, COLUMN_EVENT, row)];
	}
	return NULL;
}
