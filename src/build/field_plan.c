#include "build/field_plan.h"

void field_plan_deinit(struct field_plan *plan)
{
	if (!plan->has_fields)
		return;
	vec_each(event, &plan->events)
		vec_deinit(&event->varying);
	vec_each(layout, &plan->layouts)
		vec_deinit(&layout->fields);
	vec_deinit(&plan->events);
	vec_deinit(&plan->layouts);
	tracing_data_deinit(&plan->tracing);
	pidx_error_free(plan->trace_failure);
	variables_deinit(&plan->variables);
	shared_set_deinit(&plan->code_addresses);
	memset(plan, 0, sizeof(*plan));
}

static struct pidx_error *plan_event(struct event_plan *event, const struct trace_layout *layout)
{
	event->layout = layout;
	vec_each(field, &layout->fields) {
		uint64_t end = (uint64_t)field->offset + field->size;

		event->least_size = end > event->least_size ? end : event->least_size;
		if (field->place != PLACE_FIXED)
			TRY(vec_push(&event->varying, (struct varying_field){ .field = field }));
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

		id = has_payloads(attr) ? dict_find(&ids, &attr->config) : NULL;
		if (id && plan->layouts.at[id - ids.at].fields.count)
			TRY(plan_event(&plan->events.at[i], &plan->layouts.at[id - ids.at]));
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
