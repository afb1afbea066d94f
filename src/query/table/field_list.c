#include "query/table/field_list.h"

#include "query/model/field_names.h"
#include "query/model/parallelism_field.h"

#include <pidx/about.h>

static const struct pidx_column columns[] = { { "field", NULL, "Field", .type = PIDX_TYPE_STRING },
					      { "type", NULL, "Type", .type = PIDX_TYPE_STRING },
					      { "events", NULL, "Events",
						.type = PIDX_TYPE_STRING } };

static const char *const type_names[] = {
	[PIDX_TYPE_UNSIGNED] = "unsigned", [PIDX_TYPE_SIGNED] = "signed",
	[PIDX_TYPE_ADDRESS] = "address",   [PIDX_TYPE_STRING] = "string",
	[PIDX_TYPE_TIME] = "time",	   [PIDX_TYPE_DURATION] = "duration"
};

static struct pidx_error *describe(const struct field *field, struct arena *arena,
				   struct pidx_row *row)
{
	const struct pidx_index *index = field->scope->index;
	SCOPED_TEXT events = { 0 };
	struct pidx_value *values;

	for (size_t i = 0; field->stored && i < index_count(index, ARRAY_EVENTS); i++)
		if (field->scope->events[i] && field_is_of_event(field, i))
			text_printf(&events, "%s%s", events.size ? "," : "",
				    index_string(index, index->tables.events[i].name));
	TRY(text_check(&events));
	TRY(arena_new(arena, &values, COUNT_OF(columns)));
	values[0].string = field->name;
	values[1].string = type_names[field->type];
	*row = blank_row();
	row->values = values;
	return arena_printf(arena, &values[2].string, "%s",
			    field->stored ? text_string(&events) : "all");
}

struct pidx_error *field_list_make(const struct field_scope *scope, struct schema *schema,
				   vec_table *out, struct arena *arena)
{
	SCOPED(vec_deinit) vec_field fields = { 0 };
	struct pidx_row *rows;

	TRY(stored_field_demand(scope->index, NULL));
	for (const struct field_kind *kind = field_kinds; kind->name; kind++)
		if (scope->index->summary.has_cpu || !kind->of_row || kind->key != PIDX_KEY_CPU)
			TRY(fields_add(&fields, field_of_kind(scope, kind)));
	if (pidx_index_has_switches(scope->index))
		TRY(fields_add(&fields, field_of_kind(scope, &parallelism_kind)));
	TRY(fields_add_stored(&fields, scope));
	TRY(arena_new(arena, &rows, fields.count));
	for (size_t i = 0; i < fields.count; i++)
		TRY(describe(&fields.at[i], arena, &rows[i]));
	for (size_t i = 0; i < COUNT_OF(columns); i++)
		TRY(schema_add_value(schema, columns[i]));
	return vec_push(
		out, (struct pidx_table){ .event = "", .rows = rows, .row_count = fields.count });
}
