/* Reading one field of one block. */
#include "index/field_tables.h"
#include "index/values.h"

static struct pidx_error *read_plain(const struct field_source *source,
				     const struct field_value *value, struct column_values *out)
{
	const uint64_t flip = source->coding == CODING_SIGNED ? SIGN_FLIP : 0,
		       kept = UINT64_MAX << source->low_bits;
	size_t count = value->columns[VALUES_NUMBERS].count;

	TRY(vec_reserve(&out->numbers, count));
	uint64_t *at = out->numbers.at;

	out->numbers.count = count;
	column_unpack(&value->columns[VALUES_NUMBERS], at);
	for (size_t i = 0; (flip || ~kept) && i < count; i++)
		at[i] = (at[i] ^ flip) & kept;
	for (size_t i = 0; i < value->items.ends.count; i++)
		TRY(vec_push(&out->items, item_at_number(&value->items, i)));
	return NULL;
}

static struct pidx_error *read_payloads(struct pidx_index *part, const struct field_source *source,
					uint32_t block, const struct field_value *tails,
					struct column_values *out)
{
	struct payloads payloads;
	struct bytes heads;

	payloads.tails = tails->items;
	payloads.tail_numbers = tails->columns[VALUES_NUMBERS];
	TRY(values_get_if_there(part, DB_FIELDS,
				index_key_of_column(block, source->column | PAYLOAD_HEADS),
				&heads));
	if (!payloads_decode(heads, &payloads))
		return index_damaged(part, "the raw data of a tracepoint is malformed");
	return payloads_read(&payloads, &source->in_payload, source->coding, out);
}

/* Of 64 rows from the first, which is a multiple of that: a bit for each that is present. */
static inline uint64_t present_bits(const struct column *present, size_t first)
{
	uint64_t bits = present->width ? load_u64(present->bytes + first / 8, HOST_BIG_ENDIAN)
				       : -present->base;

	return present->count - first < 64 ? bits & ((1ULL << (present->count - first)) - 1) : bits;
}

static uint32_t stored_block(const struct pidx_index *part, uint32_t block)
{
	return part->slices ? part->slices[block].block : block;
}

static struct pidx_error *get_values(struct pidx_index *part, const struct field_source *source,
				     uint32_t block, struct field_value *value)
{
	const struct column *present = &value->columns[VALUES_PRESENT];
	size_t rows = part->tables.blocks[block].rows, count = 0;

	if (rows > BLOCK_ROWS)
		return index_damaged(part, "a block of samples is malformed");
	TRY(field_value_get(part, index_key_of_column(stored_block(part, block), source->column),
			    VALUES_COLUMNS, value));
	if (!value->found)
		return NULL;
	bool are_flags =
		present->count == rows && present->base <= 1 && present->base + present->width <= 1;

	for (size_t first = 0; are_flags && first < rows; first += 64)
		count += (size_t)__builtin_popcountll(present_bits(present, first));
	if (!are_flags || value->columns[VALUES_NUMBERS].count != count)
		return index_damaged(part, "the values of a field do not fit their block");
	return NULL;
}

/* `out` is empty. */
static struct pidx_error *read_values(struct pidx_index *part, const struct field_source *source,
				      uint32_t block, struct column *present,
				      struct column_values *out)
{
	struct field_value value;

	TRY(get_values(part, source, block, &value));
	*present = value.columns[VALUES_PRESENT];
	if (!value.found)
		return NULL;
	return source->in_payload.element_size || source->coding == CODING_PAYLOAD
		       ? read_payloads(part, source, stored_block(part, block), &value, out)
		       : read_plain(source, &value, out);
}

static inline void set_value(struct stored_values *values, size_t row, uint64_t value)
{
	values->present += !values->has[row];
	values->has[row] = true;
	values->at[row] = value;
}

static void clear_values(struct stored_values *values, size_t rows)
{
	values->present = 0;
	memset(values->has, 0, rows * sizeof(*values->has));
	memset(values->at, 0, rows * sizeof(*values->at));
}

/* Adds a column of one of the blocks of `part` to `out`. Strings are numbered for `numberer`. */
static struct pidx_error *add_column(struct pidx_index *part, const struct field_source *source,
				     uint32_t block, struct pidx_index *numberer,
				     struct stored_values *out)
{
	SCOPED(column_values_deinit) struct column_values values = { 0 };
	struct column present;

	TRY(read_values(part, source, block, &present, &values));
	if (!values.numbers.count)
		return NULL;
	if (numberer)
		TRY(field_strings_number(numberer, source, &values));
	const uint64_t *number = values.numbers.at;
	const bool *lacks = values.lacks.count ? values.lacks.at : NULL;

	if (values.numbers.count == present.count) {
		out->present = present.count;
		memset(out->has, true, present.count);
		memcpy(out->at, number, present.count * sizeof(*out->at));
		return NULL;
	}
	for (size_t first = 0; first < present.count; first += 64)
		for (uint64_t left = present_bits(&present, first); left; left &= left - 1)
			if (!lacks || !*lacks++)
				set_value(out, first + (size_t)__builtin_ctzll(left), *number++);
	return NULL;
}

static const struct field_source sample_numbers = { .column = ROW_SET_SAMPLE_COLUMN };

/* Each block of samples that the rows name is read once. */
static struct pidx_error *add_inherited(const struct field_source *source, uint32_t block,
					struct pidx_index *numberer, struct stored_values *out)
{
	struct pidx_index *part = source->part->index, *file = index_file(part);
	size_t rows = part->tables.blocks[block].rows;
	SCOPED(release_memory) struct stored_values *samples = malloc(2 * sizeof(*samples));

	if (!samples)
		return error_no_memory();
	struct stored_values *values = samples + 1;

	clear_values(samples, rows);
	TRY(add_column(part, &sample_numbers, block, NULL, samples));
	for (size_t first = 0; first < rows; first++) {
		uint64_t wanted = samples->at[first] / BLOCK_ROWS;

		if (!samples->has[first])
			continue;
		if (wanted >= index_count(file, ARRAY_BLOCKS))
			return index_damaged(part, "a row names a sample that is not there");
		values->present = 0;
		memset(values->has, 0, sizeof(values->has));
		TRY(add_column(file, source, (uint32_t)wanted, numberer, values));
		for (size_t row = first; row < rows; row++) {
			if (!samples->has[row] || samples->at[row] / BLOCK_ROWS != wanted)
				continue;
			samples->has[row] = false;
			if (values->has[samples->at[row] % BLOCK_ROWS])
				set_value(out, row, values->at[samples->at[row] % BLOCK_ROWS]);
		}
	}
	return NULL;
}

bool stored_field_is_summed(const struct stored_field *field)
{
	bool is_summed = true;

	for (const struct field_source *source = field->sources->first; source;
	     source = source->next)
		is_summed &= !source->is_inherited && source->column < ROW_SET_SAMPLE_COLUMN &&
			     source->part->index->summed_columns >> source->column & 1;
	return is_summed;
}

struct pidx_error *stored_field_read(struct pidx_index *index, const struct stored_field *field,
				     uint32_t block, struct stored_values *out)
{
	const struct index_part *part = index_part_of(index, ARRAY_BLOCKS, block);
	struct pidx_index *numberer = field->type == STORED_STRING ? index : NULL;
	size_t rows = index->tables.blocks[block].rows;

	if (rows > BLOCK_ROWS)
		return index_damaged(part->index, "a block of samples is malformed");
	clear_values(out, rows);
	block -= part->firsts[ARRAY_BLOCKS];
	for (const struct field_source *source = field->sources->first; source;
	     source = source->next) {
		/* The type was chosen for other events than those of such a column. */
		if (source->part != part ||
		    (coding_type(source->coding) == STORED_STRING && !numberer))
			continue;
		TRY(source->is_inherited ? add_inherited(source, block, numberer, out)
					 : add_column(part->index, source, block, numberer, out));
	}
	return NULL;
}

/* The one column of plain strings that a part has of a field, or NULL. */
static const struct field_source *only_strings(const struct stored_field *field,
					       const struct index_part *part)
{
	const struct field_source *found = NULL;

	for (const struct field_source *source = field->sources->first; source;
	     source = source->next) {
		if (source->part != part)
			continue;
		if (found || source->is_inherited || source->coding != CODING_STRING ||
		    source->in_payload.element_size || source->low_bits)
			return NULL;
		found = source;
	}
	return field->type == STORED_STRING ? found : NULL;
}

static void spread_codes(const struct field_value *value, uint16_t *restrict codes)
{
	const struct column present = value->columns[VALUES_PRESENT],
			    numbers = value->columns[VALUES_NUMBERS];
	uint64_t bit = 0;

	if (numbers.count == present.count) {
#pragma GCC unroll 4
		for (size_t row = 0; row < numbers.count; row++, bit += numbers.width)
			codes[row] = (uint16_t)(numbers.base + 1 + column_bits_at(&numbers, bit));
		return;
	}
	memset(codes, 0, present.count * sizeof(*codes));
	for (size_t first = 0; first < present.count; first += 64)
		for (uint64_t left = present_bits(&present, first); left;
		     left &= left - 1, bit += numbers.width)
			codes[first + (size_t)__builtin_ctzll(left)] =
				(uint16_t)(numbers.base + 1 + column_bits_at(&numbers, bit));
}

struct pidx_error *stored_field_read_coded(struct pidx_index *index,
					   const struct stored_field *field, uint32_t block,
					   struct coded_values *out)
{
	const struct index_part *part = index_part_of(index, ARRAY_BLOCKS, block);
	const struct field_source *source = only_strings(field, part);
	struct bytes items[MOST_CODES];
	struct field_value value;

	out->count = 0;
	if (!source)
		return NULL;
	TRY(get_values(part->index, source, block - part->firsts[ARRAY_BLOCKS], &value));
	size_t count = value.found ? value.items.ends.count : MOST_CODES;

	if (count >= MOST_CODES || !column_stays_below(&value.columns[VALUES_NUMBERS], count))
		return NULL;
	for (size_t i = 0; i < count; i++)
		items[i] = item_at_number(&value.items, i);
	spread_codes(&value, out->codes);
	out->count = count + 1;
	out->values[0] = 0;
	return field_strings_add(index, items, count, out->values + 1);
}

static struct pidx_error *verify_column(struct pidx_index *part, const struct field_source *source)
{
	for (uint32_t block = 0; block < index_count(part, ARRAY_BLOCKS); block++) {
		SCOPED(column_values_deinit) struct column_values values = { 0 };
		struct column present;

		TRY(read_values(part, source, block, &present, &values));
	}
	return NULL;
}

struct pidx_error *stored_fields_verify(struct pidx_index *index)
{
	struct stored_schema schema;
	struct field_value value;

	TRY(stored_schema(index, &schema));
	for (size_t i = 0; i < index->part_count; i++) {
		struct pidx_index *part = index->parts[i].index;

		TRY(field_value_get(part, index_key_of_name("tracing"), TRACING_COLUMNS, &value));
		if (part->origin)
			TRY(verify_column(part, &sample_numbers));
	}
	for (size_t i = 0; i < schema.count; i++) {
		for (const struct field_source *source = schema.fields[i].sources->first; source;
		     source = source->next) {
			if (!source->is_inherited && !source->in_payload.element_size)
				TRY(verify_column(source->part->index, source));
		}
	}
	return NULL;
}
