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
		if (i < picked->count) {
			out->fields.at[column] = values;
			values = NULL;
		}
	}
	return NULL;
}

struct pidx_error *sample_values_spell(const vec_field *fields, const struct loaded_fields *loaded,
				       size_t row, struct pidx_value *out)
{
	for (size_t i = 0; i < fields->count; i++) {
		const struct stored_values *values = loaded->fields.at[i];

		if (!values || !values->has[row])
			out[i] = (struct pidx_value){ .missing = true };
		else if (fields->at[i].type != PIDX_TYPE_STRING)
			out[i] = (struct pidx_value){ .number = values->at[row] };
		else
			TRY(field_cell(&fields->at[i], true, values->at[row], &out[i]));
	}
	return NULL;
}

void loaded_fields_deinit(struct loaded_fields *loaded)
{
	vec_each(values, &loaded->fields)
		free(*values);
	vec_deinit(&loaded->fields);
}
