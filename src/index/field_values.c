/* Reading one field of one block. */
#include "index/field_tables.h"

/* The numbers of the rows that have one, in the order of the rows. */
static struct pidx_error *read_numbers(struct pidx_index *part, const struct field_source *source,
				       uint32_t block, struct field_value *value, vec_u64 *numbers)
{
	size_t rows = part->tables.blocks[block].rows;
	const struct column *present = &value->columns[VALUES_PRESENT],
			    *stored = &value->columns[VALUES_NUMBERS];
	size_t count = 0;

	numbers->count = 0;
	if (rows > BLOCK_ROWS)
		return index_damaged(part, "a block of samples is malformed");
	if (part->slices)
		block = part->slices[block].block;
	TRY(field_value_get(part, index_key_of_column(block, source->column), VALUES_COLUMNS,
			    value));
	if (!value->found)
		return NULL;
	if (!present->width)
		count = present->base ? rows : 0;
	for (size_t row = 0; present->width && present->count == rows && row < rows; row++)
		count += column_at(present, row) != 0;
	if (present->count != rows || stored->count != count)
		return index_damaged(part, "the values of a field do not fit their block");
	TRY(vec_reserve(numbers, count));
	const uint64_t flip = source->coding == CODING_SIGNED ? SIGN_FLIP : 0,
		       kept = UINT64_MAX << source->low_bits;
	uint64_t *at = numbers->at;

	numbers->count = count;
	column_unpack(stored, at);
	for (size_t i = 0; (flip || ~kept) && i < count; i++)
		at[i] = (at[i] ^ flip) & kept;
	return NULL;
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

/* Adds a column of one of the blocks of `part` to `out`. Strings are numbered for `speller`. */
static struct pidx_error *add_column(struct pidx_index *part, const struct field_source *source,
				     uint32_t block, struct pidx_index *speller,
				     struct stored_values *out)
{
	SCOPED(vec_deinit) vec_u64 numbers = { 0 };
	struct field_value value;

	TRY(read_numbers(part, source, block, &value, &numbers));
	if (speller && numbers.count)
		TRY(field_strings_number(speller, source, &value.items, &numbers));
	if (numbers.count && numbers.count == part->tables.blocks[block].rows) {
		out->present = numbers.count;
		memset(out->has, true, numbers.count);
		memcpy(out->at, numbers.at, numbers.count * sizeof(*out->at));
		return NULL;
	}
	for (size_t row = 0, next = 0; next < numbers.count; row++)
		if (column_at(&value.columns[VALUES_PRESENT], row))
			set_value(out, row, numbers.at[next++]);
	return NULL;
}

static const struct field_source sample_numbers = { .column = ROW_SET_SAMPLE_COLUMN };

/* Each block of samples that the rows name is read once. */
static struct pidx_error *add_inherited(const struct field_source *source, uint32_t block,
					struct pidx_index *speller, struct stored_values *out)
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
		TRY(add_column(file, source, (uint32_t)wanted, speller, values));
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
	struct pidx_index *speller = field->type == STORED_STRING ? index : NULL;
	size_t rows = index->tables.blocks[block].rows;

	if (rows > BLOCK_ROWS)
		return index_damaged(part->index, "a block of samples is malformed");
	clear_values(out, rows);
	block -= part->firsts[ARRAY_BLOCKS];
	for (const struct field_source *source = field->sources->first; source;
	     source = source->next) {
		/* The type was chosen for other events than those of such a column. */
		if (source->part != part ||
		    (coding_type(source->coding) == STORED_STRING && !speller))
			continue;
		TRY(source->is_inherited ? add_inherited(source, block, speller, out)
					 : add_column(part->index, source, block, speller, out));
	}
	return NULL;
}

static struct pidx_error *verify_column(struct pidx_index *part, const struct field_source *source)
{
	SCOPED(vec_deinit) vec_u64 numbers = { 0 };
	struct field_value value;

	for (uint32_t block = 0; block < index_count(part, ARRAY_BLOCKS); block++)
		TRY(read_numbers(part, source, block, &value, &numbers));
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
			if (!source->is_inherited)
				TRY(verify_column(source->part->index, source));
		}
	}
	return NULL;
}
