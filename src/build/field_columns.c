/* Turning the fields of a block's rows into columns. */
#include "build/field_rows.h"

enum {
	AHEAD = 32 /* rows, since those of one pid lie all over the run */
};

static inline struct pidx_error *add_number(struct field_rows *rows, uint32_t column, uint32_t row,
					    uint64_t number)
{
	struct column_builder *builder = &rows->builders.at[column];

	if (!builder->values.numbers.count)
		TRY(vec_push(&rows->in_use, column));
	return block_column_add(&builder->values, row, number);
}

static struct pidx_error *add_item(struct field_rows *rows, uint32_t column, uint32_t row,
				   struct bytes item)
{
	struct column_builder *builder = &rows->builders.at[column];
	const vec_u64 *numbers = &builder->values.numbers;
	uint64_t number = numbers->count ? numbers->at[numbers->count - 1] : 0;

	if (!numbers->count || !bytes_same(item, item_set_at(&builder->items, number)))
		TRY(item_set_add(&builder->items, item, &number));
	return add_number(rows, column, row, number);
}

_Static_assert(SAMPLED_PAYLOAD == SAMPLED_COLUMNS - 1, "its bytes follow its own value");

/* Until the block is written, the number of a payload is where it lies among the values. */
static inline struct pidx_error *add_row(struct field_rows *rows, const struct field_row *from,
					 uint32_t row)
{
	size_t value = from->first_value;

	for (uint32_t left = from->columns; left; left &= left - 1, value++) {
		enum sampled_column column = (enum sampled_column)__builtin_ctz(left);

		if (column == SAMPLED_PAYLOAD)
			TRY(add_number(rows, payload_column(from->event), row, value));
		else if (column == SAMPLED_DATA_BINARY || column == SAMPLED_VARIABLE ||
			 column == SAMPLED_DATA_PATH || column == SAMPLED_CGROUP)
			TRY(add_item(rows, column, row,
				     item_set_at(&rows->names, rows->values.at[value])));
		else
			TRY(add_number(rows, column, row, rows->values.at[value]));
	}
	return NULL;
}

static struct pidx_error *write_column(struct field_rows *rows, uint32_t column, size_t count,
				       uint32_t block, struct index_writer *writer)
{
	struct column_builder *builder = &rows->builders.at[column];

	if (column >= SAMPLED_PAYLOAD) {
		TRY(payloads_encode(&rows->encoder, rows->values.at, &builder->values.numbers,
				    &builder->items, &rows->encoded));
		TRY(index_write_field(writer, index_key_of_column(block, column | PAYLOAD_HEADS),
				      &rows->encoded));
	}
	TRY(field_column_encode(&builder->items, &builder->values, count, &rows->encoded));
	item_set_clear(&builder->items);
	return index_write_field(writer, index_key_of_column(block, column), &rows->encoded);
}

struct pidx_error *field_rows_write(struct field_rows *rows, const uint32_t *order, size_t count,
				    uint32_t block, struct index_writer *writer)
{
	if (!rows->rows.count)
		return NULL;
	TRY(vec_resize(&rows->builders, payload_column((uint32_t)rows->plan->events.count)));
	for (uint32_t i = 0; i < count; i++) {
		if (count - i > AHEAD && order[i + AHEAD] < rows->rows.count)
			__builtin_prefetch(&rows->rows.at[order[i + AHEAD]]);
		if (order[i] < rows->rows.count)
			TRY(add_row(rows, &rows->rows.at[order[i]], i));
	}
	vec_each(column, &rows->in_use)
		TRY(write_column(rows, *column, count, block, writer));
	rows->in_use.count = 0;
	return NULL;
}
