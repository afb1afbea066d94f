#include "query/sample_values.h"

#include "query/model/field_names.h"

static void remove_field(vec_field *fields, size_t first, struct bytes name)
{
	size_t kept = first;

	for (size_t i = first; i < fields->count; i++)
		if (!bytes_equal(name, fields->at[i].name))
			fields->at[kept++] = fields->at[i];
	fields->count = kept;
}

static struct pidx_error *add_list(const struct field_scope *scope, const char *list,
				   bool is_optional, vec_field *out)
{
	struct bytes rest = bytes_of(list);
	size_t first = out->count;
	struct field field;

	for (struct bytes name; parse_field(&rest, ',', &name);) {
		if (is_optional && bytes_equal(name, "*")) {
			TRY(fields_add_stored(out, scope));
			continue;
		}
		if (is_optional && name.size && *name.data == '-') {
			remove_field(out, first, (struct bytes){ name.data + 1, name.size - 1 });
			continue;
		}
		TRY((is_optional ? field_look_up : field_find)(scope, name, FIELD_SPELLED_OUT,
							       &field));
		if (field.kind)
			TRY(fields_add(out, field));
	}
	return NULL;
}

struct pidx_error *sample_values_bind(const struct field_scope *scope, vec_field *out)
{
	const struct pidx_query *query = &scope->plan->query;

	if (query->fields && *query->fields)
		TRY(error_in(add_list(scope, query->fields, false, out), "--fields"));
	if (query->optional_fields)
		TRY(add_list(scope, query->optional_fields, true, out));
	vec_each(field, out)
		TRY(field_prepare(field));
	return NULL;
}

/* Replaces the numbers of strings with their addresses. Neighbours often have the same. */
static struct pidx_error *find_strings(const struct field *field, const struct picked *picked,
				       struct stored_values *values)
{
	struct pidx_value cell = { 0 };
	uint64_t last = 0;

	for (const uint16_t *row = picked->rows; row < picked->rows + picked->count; row++) {
		if (!values->has[*row])
			continue;
		if (!cell.string || values->at[*row] != last)
			TRY(field_cell(field, true, last = values->at[*row], &cell));
		values->at[*row] = (uintptr_t)cell.string;
	}
	return NULL;
}

struct pidx_error *sample_values_load(const vec_field *fields, const struct picked *picked,
				      struct loaded_fields *out)
{
	SCOPED(release_memory) struct stored_values *values = NULL;

	TRY(vec_resize(&out->fields, fields->count));
	for (size_t column = 0; column < fields->count; column++) {
		size_t i = 0;

		if (!values)
			TRY(field_room(&values));
		TRY(field_load(&fields->at[column], picked, values));
		while (i < picked->count && !values->has[picked->rows[i]])
			i++;
		if (i == picked->count)
			continue;
		if (fields->at[column].type == PIDX_TYPE_STRING)
			TRY(find_strings(&fields->at[column], picked, values));
		out->fields.at[column] = values;
		values = NULL;
	}
	return NULL;
}

static const char *string_at(const struct stored_values *values, size_t row)
{
	return (const char *)(uintptr_t)values->at[row]; // NOLINT(performance-no-int-to-ptr)
}

void sample_values_copy(const vec_field *fields, const struct loaded_fields *loaded, size_t row,
			struct pidx_value *out)
{
	for (size_t i = 0; i < fields->count; i++) {
		const struct stored_values *values = loaded->fields.at[i];

		if (!values || !values->has[row])
			out[i] = (struct pidx_value){ .missing = true };
		else if (fields->at[i].type == PIDX_TYPE_STRING)
			out[i] = (struct pidx_value){ .string = string_at(values, row) };
		else
			out[i] = (struct pidx_value){ .number = values->at[row] };
	}
}

void sample_values_fetch(const vec_field *fields, const struct loaded_fields *loaded, size_t row)
{
	const size_t line = 64;

	for (size_t i = 0; i < fields->count; i++) {
		if (fields->at[i].type != PIDX_TYPE_STRING || !loaded->fields.at[i])
			continue;
		uintptr_t text = (uintptr_t)loaded->fields.at[i]->at[row];

		for (size_t at = 0; at < 3 * line; at += line)
			__builtin_prefetch(
				(void *)(text + at)); // NOLINT(performance-no-int-to-ptr)
	}
}

void loaded_fields_deinit(struct loaded_fields *loaded)
{
	vec_each(values, &loaded->fields)
		free(*values);
	vec_deinit(&loaded->fields);
}
