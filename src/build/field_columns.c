/* Turning the fields of a block's rows into columns. */
#include "build/field_rows.h"

enum {
	/* By so many rows, a payload is hashed ahead, and what that needs is fetched. */
	AHEAD = 4,
	VALUES_AHEAD = 16,
	ROW_AHEAD = 32,
	COMM_SIZE = 16,
	NO_DECODING = BLOCK_ROWS
};

/* The fields of one payload, as one event has them. */
struct decoding {
	uint32_t event;
	uint16_t number;
	bool fits;
};

/* Of the block in hand. */
struct payloads {
	/* If few recurred in the block before, each row has the decoding of its own number. */
	bool go_by_row;
	bool are_in_all_rows;
	size_t decodings;
	uint32_t hashes[AHEAD];		     /* of the next rows */
	struct decoding by_item[BLOCK_ROWS]; /* the latest */
	uint16_t decoding_of_row[BLOCK_ROWS];
	/* By decoding, for the column in hand. */
	uint64_t numbers[NO_DECODING + 1];
	bool has[NO_DECODING + 1];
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

/* `row` is the number of the decoding. */
static struct pidx_error *decode_payload(struct field_rows *rows, struct event_plan *event,
					 uint32_t row, struct bytes payload, bool *fits)
{
	bool swap = tracing_data_swaps(&rows->plan->tracing);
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
			*fits = false;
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
	return NULL;
}

/* Raw data recurs, so its fields are taken out only when it is new to the block or to the event. */
static struct pidx_error *add_payload(struct field_rows *rows, uint32_t event, uint32_t row,
				      struct bytes payload)
{
	struct event_plan *plan = &rows->plan->events.at[event];
	struct item_set *items = &rows->builders.at[SAMPLED_PAYLOAD].items;
	struct payloads *payloads = rows->payloads;
	size_t known = items->ends.count;
	uint64_t item;

	TRY(item_set_add_hashed(items, payload, payloads->hashes[row % AHEAD], &item));
	struct decoding *decoding = &payloads->by_item[item];

	if (payloads->go_by_row || item == known || decoding->event != event) {
		*decoding = (struct decoding){
			event, (uint16_t)(payloads->go_by_row ? row : payloads->decodings++), true
		};
		TRY(decode_payload(rows, plan, decoding->number, payload, &decoding->fits));
	}
	if (!decoding->fits)
		plan->misfits++;
	payloads->decoding_of_row[row] = decoding->number;
	return add_number(rows, SAMPLED_PAYLOAD, row, item);
}

/* Turns a column with a row for each decoding into one with the rows of the block. */
static struct pidx_error *spread(struct payloads *payloads, struct block_column *column,
				 size_t count)
{
	const uint16_t *decodings = payloads->decoding_of_row;
	size_t filled = 0;

	TRY(vec_reserve(&column->numbers, count + 1 - column->numbers.count));
	uint64_t *numbers = column->numbers.at;

	for (size_t i = 0; i < payloads->decodings; i++) {
		payloads->numbers[i] = numbers[filled];
		filled += payloads->has[i] = block_column_has(column, i);
	}
	if (filled == payloads->decodings && payloads->are_in_all_rows) {
		for (size_t row = 0; row < count; row++)
			numbers[row] = payloads->numbers[decodings[row]];
		column->numbers.count = count; /* and a full column's bits are not read */
		return NULL;
	}
	filled = 0;
	for (size_t first = 0; first < count; first += 8) {
		unsigned present = 0;

#pragma GCC unroll 8
		for (size_t bit = 0; bit < 8; bit++) {
			size_t decoding = decodings[first + bit], has = payloads->has[decoding];

			numbers[filled] = payloads->numbers[decoding];
			filled += has;
			present |= (unsigned)has << bit;
		}
		column->present[first / 8] = (uint8_t)present;
	}
	column->numbers.count = filled;
	return NULL;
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
				rows, from->event, row,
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
	if (order[ROW_AHEAD].value < rows->rows.count)
		__builtin_prefetch(&rows->rows.at[order[ROW_AHEAD].value]);
	if (order[VALUES_AHEAD].value < rows->rows.count) {
		const char *values =
			(const char *)(rows->values.at +
				       rows->rows.at[order[VALUES_AHEAD].value].first_value);

		__builtin_prefetch(values);
		__builtin_prefetch(values + 64);
	}
}

static inline void hash_payload(struct field_rows *rows, const struct keyed *order, size_t row)
{
	if (order[row].value >= rows->rows.count)
		return;
	const struct field_row *from = &rows->rows.at[order[row].value];

	if (!(from->columns >> SAMPLED_PAYLOAD))
		return;
	const uint64_t *size = rows->values.at + from->first_value;

	for (uint32_t left = from->columns ^ 1U << SAMPLED_PAYLOAD; left; left &= left - 1)
		size++;
	rows->payloads->hashes[row % AHEAD] =
		item_set_fetch(&rows->builders.at[SAMPLED_PAYLOAD].items,
			       (struct bytes){ (const uint8_t *)(size + 1), (size_t)*size });
}

static struct pidx_error *add_rows(struct field_rows *rows, const struct keyed *order, size_t count)
{
	struct payloads *payloads = rows->payloads;

	payloads->decodings = 0;
	for (size_t i = 0; i < count || i % 8; i++)
		payloads->decoding_of_row[i] = NO_DECODING;
	for (size_t i = 0; i < count && i < AHEAD; i++)
		hash_payload(rows, order, i);
	for (uint32_t i = 0; i < count; i++) {
		if (count - i > ROW_AHEAD)
			fetch_ahead(rows, order + i);
		if (order[i].value < rows->rows.count)
			TRY(add_row(rows, &rows->rows.at[order[i].value], i));
		if (count - i > AHEAD)
			hash_payload(rows, order, i + AHEAD);
	}
	return NULL;
}

struct pidx_error *field_rows_write(struct field_rows *rows, const struct keyed *order,
				    size_t count, uint32_t block, struct index_writer *writer)
{
	if (!rows->rows.count)
		return NULL;
	if (!rows->payloads && !(rows->payloads = calloc(1, sizeof(*rows->payloads))))
		return error_no_memory();
	TRY(vec_resize(&rows->builders, SAMPLED_COLUMNS + rows->plan->trace_columns.ends.count));
	rows->blocks++;
	TRY(add_rows(rows, order, count));
	bool must_spread = !rows->payloads->go_by_row && rows->payloads->decodings < count;

	rows->payloads->are_in_all_rows =
		rows->builders.at[SAMPLED_PAYLOAD].values.numbers.count == count;
	rows->payloads->go_by_row = rows->builders.at[SAMPLED_PAYLOAD].items.ends.count > count / 2;
	vec_each(column, &rows->in_use) {
		struct column_builder *builder = &rows->builders.at[*column];

		if (*column >= SAMPLED_COLUMNS && must_spread)
			TRY(spread(rows->payloads, &builder->values, count));
		TRY(field_column_encode(&builder->items, &builder->values, count, &rows->encoded));
		item_set_clear(&builder->items);
		TRY(index_write_field(writer, index_key_of_column(block, *column), &rows->encoded));
	}
	rows->in_use.count = 0;
	return NULL;
}
