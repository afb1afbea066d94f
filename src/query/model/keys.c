#include "query/model/keys.h"

#include "query/model/field_names.h"

struct pidx_error *keys_bind(struct keys *keys, const struct field_scope *scope, struct plan *plan)
{
	struct field field;

	if (!plan->key_list)
		return NULL;
	struct bytes rest = bytes_of(plan->key_list);

	for (struct bytes item; parse_field(&rest, ',', &item);) {
		TRY(error_in(field_find(scope, item, FIELD_MAY_BE_CUT, &field), "--sort"));
		TRY(fields_add(&keys->fields, field));
	}
	vec_each(key, &keys->fields) {
		keys->needs |= key->kind->needs;
		keys->in_tuple += !key->kind->of_row;
		if (key->kind->names_files)
			TRY(file_names_load(scope->file_names));
		TRY(key->kind->of_row ? plan_add_key(plan, key->kind->key) : field_prepare(key));
	}
	return NULL;
}

void keys_order(const struct keys *keys, const struct pidx_row *row, struct ordered_cell *out)
{
	size_t slot = 0;

	vec_each(key, &keys->fields) {
		/* By the whole path, and by the line as a number. */
		if (key->kind->of_row && key->kind->names_files) {
			*out++ = (struct ordered_cell){ row->file, row->line };
			continue;
		}
		struct pidx_value value =
			key->kind->of_row ? key->kind->of_row(key, row) : row->values[slot++];

		if (value.missing)
			*out++ = (struct ordered_cell){ 0 };
		else if (key->type == PIDX_TYPE_STRING)
			*out++ = (struct ordered_cell){ value.string, 0 };
		else
			*out++ = ordered_number(field_ordered(key, value.number));
	}
}
