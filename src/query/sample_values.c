#include "query/sample_values.h"

#include "query/model/field_names.h"

static struct pidx_error *add_list(const struct field_scope *scope, const char *list,
				   bool is_optional, vec_field *out)
{
	struct bytes rest = bytes_of(list);
	struct field field;

	for (struct bytes name; parse_field(&rest, ',', &name);) {
		if (is_optional && bytes_equal(name, "*")) {
			TRY(fields_add_stored(out, scope));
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

struct pidx_error *sample_values_load(const vec_field *fields, const struct picked *picked,
				      struct loaded_fields *out)
{
	SCOPED(release_memory) struct stored_values *values = NULL;
	size_t rows = picked->block.rows;

	if (fields->count)
		TRY(field_room(&values));
	for (size_t column = 0; column < fields->count; column++) {
		size_t i = 0;

		TRY(field_load(&fields->at[column], picked, values));
		while (i < picked->count && !values->has[picked->rows[i]])
			i++;
		if (i == picked->count)
			continue;
		struct loaded_field copy = {
			column, arena_copy(&out->arena, values->has, rows * sizeof(*values->has)),
			arena_copy(&out->arena, values->at, rows * sizeof(*values->at))
		};

		TRY(copy.has && copy.at ? vec_push(&out->fields, copy) : error_no_memory());
	}
	return NULL;
}

struct pidx_error *sample_values_copy(const vec_field *fields, const struct loaded_fields *loaded,
				      size_t row, vec_value *out)
{
	size_t first = out->count;

	for (size_t i = 0; i < fields->count; i++)
		TRY(vec_push(out, (struct pidx_value){ .missing = true }));
	vec_each(field, &loaded->fields)
		if (field->has[row])
			out->at[first + field->column] =
				(struct pidx_value){ .number = field->at[row] };
	return NULL;
}

void loaded_fields_deinit(struct loaded_fields *loaded)
{
	vec_deinit(&loaded->fields);
	arena_deinit(&loaded->arena);
}
