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

/* A missing value comes last. */
static int compare_values(enum pidx_type type, struct pidx_value a, struct pidx_value b)
{
	if (a.missing || b.missing)
		return COMPARE(a.missing, b.missing);
	if (type == PIDX_TYPE_STRING)
		return a.string == b.string ? 0 : strcmp(a.string, b.string);
	return type == PIDX_TYPE_SIGNED ? COMPARE(a.integer, b.integer)
					: COMPARE(a.number, b.number);
}

int keys_compare(const struct keys *keys, const struct pidx_row *a, const struct pidx_row *b)
{
	size_t slot = 0;
	int order = 0;

	for (size_t i = 0; !order && i < keys->fields.count; i++) {
		const struct field *key = &keys->fields.at[i];

		/* By the whole path, and by the line as a number. */
		if (key->kind->names_files) {
			order = a->file != b->file ? strcmp(a->file, b->file)
						   : COMPARE(a->line, b->line);
		} else if (key->kind->of_row) {
			order = compare_values(key->type, key->kind->of_row(key, a),
					       key->kind->of_row(key, b));
		} else {
			order = compare_values(key->type, a->values[slot], b->values[slot]);
			slot++;
		}
	}
	return order;
}
