/* Reading one field of one block. */
#include "index/field_tables.h"

/* The numbers of the rows that have one, in the order of the rows. */
static struct pidx_error *read_numbers(const struct field_source *source, uint32_t block,
				       size_t rows, struct field_value *value, vec_u64 *numbers)
{
	struct pidx_index *part = source->part->index;
	const struct column *present = &value->columns[VALUES_PRESENT],
			    *stored = &value->columns[VALUES_NUMBERS];
	size_t count = 0;

	numbers->count = 0;
	TRY(field_value_get(part, index_key_of_column(block, source->column), VALUES_COLUMNS,
			    value));
	if (!value->found)
		return NULL;
	for (size_t row = 0; present->count == rows && row < rows; row++)
		count += column_at(present, row) != 0;
	if (present->count != rows || stored->count != count)
		return index_damaged(part, "the values of a field do not fit their block");
	TRY(vec_resize(numbers, count));
	uint64_t flip = source->coding == CODING_SIGNED ? SIGN_FLIP : 0;

	for (size_t i = 0; i < count; i++)
		numbers->at[i] = (column_at(stored, i) ^ flip) >> source->low_bits
									  << source->low_bits;
	return NULL;
}

struct pidx_error *stored_field_read(struct pidx_index *index, const struct stored_field *field,
				     uint32_t block, struct stored_values *out)
{
	const struct index_part *part = index_part_of(index, ARRAY_BLOCKS, block);
	size_t rows = index->tables.blocks[block].rows;
	SCOPED(vec_deinit) vec_u64 numbers = { 0 };

	if (rows > BLOCK_ROWS)
		return index_damaged(part->index, "a block of samples is malformed");
	out->present = 0;
	memset(out->has, 0, rows * sizeof(*out->has));
	memset(out->at, 0, rows * sizeof(*out->at));
	for (const struct field_source *source = field->sources->first; source;
	     source = source->next) {
		struct field_value value;

		/* The type was chosen for other events than those of such a column. */
		if (source->part != part ||
		    (coding_type(source->coding) == STORED_STRING && field->type != STORED_STRING))
			continue;
		TRY(read_numbers(source, block - part->firsts[ARRAY_BLOCKS], rows, &value,
				 &numbers));
		if (field->type == STORED_STRING && numbers.count)
			TRY(field_strings_number(index, source, &value.items, &numbers));
		for (size_t row = 0, next = 0; next < numbers.count; row++) {
			if (!column_at(&value.columns[VALUES_PRESENT], row))
				continue;
			out->present += !out->has[row];
			out->has[row] = true;
			out->at[row] = numbers.at[next++];
		}
	}
	return NULL;
}

struct pidx_error *stored_fields_verify(struct pidx_index *index)
{
	SCOPED(vec_deinit) vec_u64 numbers = { 0 };
	struct stored_schema schema;
	struct field_value value;

	TRY(stored_schema(index, &schema));
	for (size_t i = 0; i < index->part_count; i++) {
		struct pidx_index *part = index->parts[i].index;

		TRY(field_value_get(part, index_key_of_name("tracing"), TRACING_COLUMNS, &value));
	}
	for (size_t i = 0; i < schema.count; i++) {
		for (const struct field_source *source = schema.fields[i].sources->first; source;
		     source = source->next) {
			const struct pidx_index *part = source->part->index;

			for (uint32_t block = 0; block < index_count(part, ARRAY_BLOCKS); block++)
				TRY(read_numbers(source, block, part->tables.blocks[block].rows,
						 &value, &numbers));
		}
	}
	return NULL;
}
