#include "index/comm_totals.h"

#include "index/values.h"

struct pidx_error *comm_totals_append(size_t rows, const vec_u8 *columns, vec_u8 *value)
{
	const uint32_t head[] = { (uint32_t)rows, (uint32_t)columns->count };

	TRY(vec_append(value, head, sizeof(head)));
	return vec_append(value, columns->at, columns->count);
}

struct pidx_error *comm_totals_list(const struct index_part *part, comm_blocks *out)
{
	struct bytes value;

	/* The rows of a derived index are others. */
	if (part->index->origin)
		return NULL;
	TRY(values_get_if_there(part->index, DB_TOTALS, index_key_of_name(COMM_TOTALS_KEY),
				&value));
	for (struct cursor c = cursor_over(value, false); c.left;) {
		struct comm_block block = { part, cursor_u32(&c), { 0 } };

		block.columns = cursor_bytes(&c, cursor_u32(&c));
		if (c.overrun)
			return index_damaged(part->index, "the totals by name are malformed");
		TRY(vec_push(out, block));
	}
	return NULL;
}

struct pidx_error *comm_totals_read(const struct pidx_index *index, struct comm_block stored,
				    struct block *block)
{
	block->rows = stored.rows;
	block->columns[COLUMN_MAPPING].base = 0;
	TRY(index_decode_half(stored.part->index, stored.columns, HALF_OF_SAMPLES, false, block));
	index_renumber_block(index, stored.part, block);
	return NULL;
}

struct pidx_error *comm_totals_verify(const struct pidx_index *index)
{
	SCOPED(vec_deinit) comm_blocks all = { 0 };
	struct block block;

	for (size_t i = 0; i < index->part_count; i++)
		TRY(comm_totals_list(&index->parts[i], &all));
	vec_each(stored, &all)
		TRY(comm_totals_read(index, *stored, &block));
	return NULL;
}
