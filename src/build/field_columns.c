/* Turning the fields of a block's rows into columns. */
#include "build/field_rows.h"

enum {
	AHEAD = 8,
	COMM_SIZE = 16
};

static inline struct pidx_error *add_number(struct field_rows *rows, uint32_t column, uint32_t row,
					    uint64_t number)
{
	struct column_builder *builder = &rows->builders.at[column];

	if (!builder->values.numbers.count)
		TRY(vec_push(&rows->in_use, column));
	else if (block_column_has(&builder->values, row))
		return NULL; /* a format with two fields of one name */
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

/* Most strings are names of threads, which recur, and can be compared as two words. */
static inline struct pidx_error *add_comm(struct field_rows *rows, uint32_t column, uint32_t row,
					  const uint8_t *comm)
{
	uint64_t low = load_u64(comm, false), high = load_u64(comm + 8, false);
	struct recent_comm *recent =
		&rows->recent[((low + column) * 0x9e3779b97f4a7c15 + high) * 0x9e3779b97f4a7c15 >>
			      (64 - RECENT_COMM_BITS)];

	if (recent->low != low || recent->high != high || recent->column != column ||
	    recent->block != rows->blocks) {
		*recent =
			(struct recent_comm){ low, high, .column = column, .block = rows->blocks };
		TRY(item_set_add(&rows->builders.at[column].items,
				 (struct bytes){ comm, strnlen((const char *)comm, COMM_SIZE) },
				 &recent->item));
	}
	return add_number(rows, column, row, recent->item);
}

/* As trace_field_number, and with the coding's flip, but from one load and without a branch. */
static inline uint64_t number_in_word(const struct planned_field *planned, struct bytes payload,
				      bool swap)
{
	uint64_t word = load_u64(payload.data + planned->word_end - sizeof(word), swap);

	return ((word >> planned->shift & planned->mask) ^ planned->sign) + planned->bias;
}

static struct pidx_error *add_payload(struct field_rows *rows, struct event_plan *event,
				      uint32_t row, struct bytes payload)
{
	bool swap = tracing_data_swaps(&rows->plan->tracing), fits = true;
	struct bytes bytes;

	vec_each(planned, &event->fields) {
		const struct trace_field *field = planned->field;

		if (planned->word_end && planned->least_size <= payload.size) {
			TRY(add_number(rows, planned->column, row,
				       number_in_word(planned, payload, swap)));
		} else if (field->type == TRACE_STRING && field->place == PLACE_FIXED &&
			   field->size == COMM_SIZE &&
			   (uint64_t)field->offset + COMM_SIZE <= payload.size) {
			TRY(add_comm(rows, planned->column, row, payload.data + field->offset));
		} else if (!trace_field_bytes(field, payload, swap, &bytes)) {
			fits = false;
		} else if (field->type == TRACE_STRING) {
			TRY(add_item(rows, planned->column, row, bytes));
		} else if ((planned->element + 1) * field->element_size <= bytes.size) {
			if (!atomic_load_explicit(&planned->was_met, memory_order_relaxed))
				planned->was_met = true;
			TRY(add_number(rows, planned->column, row,
				       trace_field_number(field, bytes, planned->element, swap) ^
					       (field->type == TRACE_SIGNED ? SIGN_FLIP : 0)));
		}
	}
	if (!fits)
		event->misfits++;
	return add_item(rows, SAMPLED_PAYLOAD, row, payload);
}

_Static_assert(SAMPLED_PAYLOAD == SAMPLED_COLUMNS - 1, "its bytes follow its own value");

static struct pidx_error *add_row(struct field_rows *rows, const struct field_row *from,
				  uint32_t row)
{
	const uint64_t *value = rows->values.at + from->first_value;

	for (uint32_t left = from->columns; left; left &= left - 1, value++) {
		enum sampled_column column = (enum sampled_column)__builtin_ctz(left);

		if (column == SAMPLED_PAYLOAD)
			TRY(add_payload(
				rows, &rows->plan->events.at[from->event], row,
				(struct bytes){ (const uint8_t *)(value + 1), (size_t)*value }));
		else if (column == SAMPLED_DATA_BINARY || column == SAMPLED_VARIABLE ||
			 column == SAMPLED_DATA_PATH || column == SAMPLED_CGROUP)
			TRY(add_item(rows, column, row, item_set_at(&rows->names, *value)));
		else
			TRY(add_number(rows, column, row, *value));
	}
	return NULL;
}

/* The rows of one pid lie all over the run. gcc would drop a call that only fetches. */
static inline __attribute__((always_inline)) void fetch_ahead(const struct field_rows *rows,
							      const struct keyed *order)
{
	if (order[AHEAD + AHEAD].value < rows->rows.count)
		__builtin_prefetch(&rows->rows.at[order[AHEAD + AHEAD].value]);
	if (order[AHEAD].value < rows->rows.count) {
		const char *values = (const char *)(rows->values.at +
						    rows->rows.at[order[AHEAD].value].first_value);

		__builtin_prefetch(values);
		__builtin_prefetch(values + 64);
	}
}

struct pidx_error *field_rows_write(struct field_rows *rows, const struct keyed *order,
				    size_t count, uint32_t block, struct index_writer *writer)
{
	if (!rows->rows.count)
		return NULL;
	TRY(vec_resize(&rows->builders, SAMPLED_COLUMNS + rows->plan->trace_columns.ends.count));
	rows->blocks++;
	for (uint32_t i = 0; i < count; i++) {
		if (count - i > 2 * (size_t)AHEAD)
			fetch_ahead(rows, order + i);
		if (order[i].value < rows->rows.count)
			TRY(add_row(rows, &rows->rows.at[order[i].value], i));
	}
	vec_each(column, &rows->in_use) {
		struct column_builder *builder = &rows->builders.at[*column];

		TRY(field_column_encode(&builder->items, &builder->values, count, &rows->encoded));
		item_set_clear(&builder->items);
		TRY(index_write_field(writer, index_key_of_column(block, *column), &rows->encoded));
	}
	rows->in_use.count = 0;
	return NULL;
}
