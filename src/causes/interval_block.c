#include "causes/interval_block.h"

#include "index/field_tables.h"

bool sparse_column_init(struct sparse_column *out, const struct column *present,
			const struct column *numbers)
{
	size_t count = 0;

	if (present->width + present->base > 1 || present->base > 1)
		return false;
	out->numbers = *numbers;
	for (size_t first = 0; first < present->count; first += 64) {
		uint64_t word = present->width
					? load_u64(present->bytes + first / 8, HOST_BIG_ENDIAN)
					: -present->base;

		if (present->count - first < 64)
			word &= (1ULL << (present->count - first)) - 1;
		out->present[first / 64] = word;
		out->before[first / 64] = (uint16_t)count;
		count += (size_t)__builtin_popcountll(word);
	}
	return count == numbers->count;
}

static struct pidx_error *open_waker_column(struct pidx_index *wall, enum wait_column name,
					    struct arena *arena, struct interval_block *block)
{
	struct sparse_column *column;
	struct field_value value;

	TRY(field_value_get(wall, index_key_of_column(block->number, name), VALUES_COLUMNS,
			    &value));
	if (!value.found)
		return NULL;
	TRY(arena_new(arena, &column, 1));
	block->wakers[name] = column;
	return value.columns[VALUES_PRESENT].count == block->rows &&
			       sparse_column_init(column, &value.columns[VALUES_PRESENT],
						  &value.columns[VALUES_NUMBERS])
		       ? NULL
		       : timelines_malformed(wall);
}

struct pidx_error *interval_block_open(struct pidx_index *wall, uint32_t number, unsigned reads,
				       struct arena *arena, struct interval_block *out)
{
	struct field_value flags;
	struct block block;

	TRY(index_block(wall, number, true, &block));
	TRY(field_value_get(wall, index_key_of_column(number, WAIT_FLAGS), VALUES_COLUMNS, &flags));
	*out = (struct interval_block){ number, block.rows,
					.flags = flags.columns[VALUES_NUMBERS] };
	memcpy(out->columns, block.columns, sizeof(out->columns));
	if (!out->rows || out->flags.count != out->rows)
		return timelines_malformed(wall);
	for (enum wait_column name = 0; name < WAIT_COLUMNS; name++)
		if (reads & READS(name))
			TRY(open_waker_column(wall, name, arena, out));
	return NULL;
}

struct interval interval_block_read(const struct interval_block *block, size_t row)
{
	const struct column *columns = block->columns;
	uint64_t waker_stack = sparse_column_at(block->wakers[WAIT_WAKER_STACK], row, UINT64_MAX);

	return (struct interval){
		.start = interval_start(block, row),
		.end = interval_end(block, row),
		.thread = (uint32_t)column_at(&columns[COLUMN_THREAD], row),
		.stack = (uint32_t)column_at(&columns[COLUMN_STACK], row),
		.mapping = (uint32_t)column_at(&columns[COLUMN_MAPPING], row),
		.waker = interval_waker(block, row),
		.waker_thread =
			(uint32_t)sparse_column_at(block->wakers[WAIT_WAKER_THREAD], row, 0),
		.waker_stack = waker_stack == UINT64_MAX ? 0 : (uint32_t)waker_stack,
		.waker_mapping =
			(uint32_t)sparse_column_at(block->wakers[WAIT_WAKER_MAPPING], row, 0),
		.cpu = (int32_t)(column_at(&columns[COLUMN_CPU], row) - 1),
		.state = interval_state(block, row),
		.waker_kind = interval_waker_kind(block, row),
		.mode = (uint8_t)column_at(&columns[COLUMN_MODE], row),
		.stack_end = (uint8_t)column_at(&columns[COLUMN_END], row),
		.has_stack = column_at(&block->flags, row) & WAIT_HAS_STACK,
		.waker_has_stack = waker_stack != UINT64_MAX,
	};
}
