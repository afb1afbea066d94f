#include "build/field_plan.h"

#include "base/parse.h"

void field_plan_deinit(struct field_plan *plan)
{
	if (!plan->has_fields)
		return;
	vec_each(event, &plan->events)
		vec_deinit(&event->fields);
	vec_each(layout, &plan->layouts)
		vec_deinit(&layout->fields);
	vec_deinit(&plan->events);
	vec_deinit(&plan->layouts);
	tracing_data_deinit(&plan->tracing);
	pidx_error_free(plan->trace_failure);
	item_set_deinit(&plan->trace_columns);
	variables_deinit(&plan->variables);
	shared_set_deinit(&plan->code_addresses);
	memset(plan, 0, sizeof(*plan));
}

static enum field_coding coding_of(enum trace_type type)
{
	static const enum field_coding codings[] = { [TRACE_UNSIGNED] = CODING_UNSIGNED,
						     [TRACE_SIGNED] = CODING_SIGNED,
						     [TRACE_ADDRESS] = CODING_ADDRESS,
						     [TRACE_STRING] = CODING_STRING };

	return codings[type];
}

/* The word ends with the number, unless it is the first of the raw data. */
static void find_word(struct planned_field *planned, bool is_big_endian)
{
	const struct trace_field *field = planned->field;
	uint64_t size = field->element_size, end = field->offset + (planned->element + 1) * size,
		 word_end = end < 8 ? 8 : end, field_end = (uint64_t)field->offset + field->size;

	if (field->place != PLACE_FIXED || field->type == TRACE_STRING || end > field_end ||
	    field_end > UINT16_MAX)
		return;
	planned->word_end = (uint32_t)word_end;
	planned->least_size = (uint32_t)(field_end > word_end ? field_end : word_end);
	planned->shift =
		8 * (uint32_t)(is_big_endian ? word_end - end : 8 - (word_end - end) - size);
	planned->mask = UINT64_MAX >> (64 - 8 * size);
	planned->sign = field->type == TRACE_SIGNED ? 1ULL << (8 * size - 1) : 0;
	planned->bias = planned->sign ? SIGN_FLIP - planned->sign : 0;
}

/* Events share the column of a name and a type. */
static struct pidx_error *plan_field(struct field_plan *plan, struct event_plan *event,
				     const struct trace_field *field)
{
	uint32_t count =
		field->place == PLACE_FIXED ? field->size / field->element_size : MOST_ELEMENTS;
	SCOPED_TEXT key = { 0 };
	uint64_t column;

	for (uint32_t i = 0; i < (field->is_array ? count : 1) && i < MOST_ELEMENTS; i++) {
		key.size = 0;
		text_putc(&key, (char)coding_of(field->type));
		text_printf(&key, "trace.%s", field->name);
		if (field->is_array)
			text_printf(&key, "[%u]", i);
		TRY(text_check(&key));
		TRY(item_set_add(&plan->trace_columns,
				 (struct bytes){ (uint8_t *)key.bytes, key.size }, &column));
		struct planned_field planned = { field, i, SAMPLED_COLUMNS + (uint32_t)column,
						 .was_met = field->place == PLACE_FIXED ||
							    !field->is_array };

		find_word(&planned, HOST_BIG_ENDIAN != tracing_data_swaps(&plan->tracing));
		TRY(vec_push(&event->fields, planned));
	}
	return NULL;
}

static struct pidx_error *plan_tracepoints(struct field_plan *plan)
{
	const struct recording *recording = plan->recording;
	SCOPED_DICT(struct { uint64_t key; }) ids = { 0 };
	__auto_type id = ids.at;

	TRY(tracing_data_read(recording->features[FEATURE_TRACING_DATA], &plan->tracing));
	vec_each(event, &recording->events.list) {
		const struct trace_format *format =
			tracing_data_find(&plan->tracing, event->attr.config);

		if (!has_payloads(&event->attr) || !format || dict_find(&ids, &format->id))
			continue;
		TRY(dict_get(&ids, &format->id, &id));
		TRY(vec_push(&plan->layouts, (struct trace_layout){ .format = format }));
	}
	plan->trace_failure =
		trace_layouts_read(&plan->tracing, plan->layouts.at, plan->layouts.count);
	if (plan->trace_failure)
		return pidx_error_kind(plan->trace_failure) == PIDX_NO_MEMORY ? error_no_memory()
									      : NULL;
	for (size_t i = 0; i < plan->events.count; i++) {
		const struct attr *attr = &recording->events.list.at[i].attr;
		struct event_plan *event = &plan->events.at[i];

		id = has_payloads(attr) ? dict_find(&ids, &attr->config) : NULL;
		if (!id || !plan->layouts.at[id - ids.at].fields.count)
			continue;
		event->layout = &plan->layouts.at[id - ids.at];
		vec_each(field, &event->layout->fields)
			if (strcmp(field->name, "common_type") != 0)
				TRY(plan_field(plan, event, field));
	}
	return NULL;
}

struct pidx_error *field_plan_make(struct field_plan *plan, const struct recording *recording,
				   const struct timeline *timeline, struct objects *objects)
{
	vec_each(event, &recording->events.list)
		plan->has_fields |=
			event->attr.sample_type & FIELD_SAMPLE_TYPES || has_payloads(&event->attr);
	if (!plan->has_fields)
		return NULL;
	plan->recording = recording;
	TRY(vec_resize(&plan->events, recording->events.list.count));
	TRY(shared_set_init(&plan->code_addresses, 0));
	TRY(variables_init(&plan->variables, timeline, objects));
	return plan_tracepoints(plan);
}
