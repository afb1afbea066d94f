/* The findings about tracepoints whose fields cannot be read. */
#include "build/findings.h"

#include <inttypes.h>

static uint64_t samples_of(const struct resolved *resolved, size_t event)
{
	uint64_t samples = 0;

	vec_each(total, &resolved->frame_totals)
		samples += total->key.event == event ? total->weight.samples : 0;
	return samples;
}

static struct pidx_error *report_unread(struct health *health, const struct field_plan *plan,
					const struct event *event, uint64_t samples)
{
	const char *cause = "its format in the tracing data is damaged",
		   *remedy = "copy the recording again";
	SCOPED_TEXT warning = { 0 };

	if (plan->trace_failure) {
		cause = pidx_error_message(plan->trace_failure);
		remedy = "install libtraceevent, and build the index again";
	} else if (!plan->recording->features[FEATURE_TRACING_DATA].size) {
		cause = "the recording has no tracing data";
		remedy = "let the recorder finish, and copy the whole recording";
	} else if (!tracing_data_find(&plan->tracing, event->attr.config)) {
		cause = "the tracing data is damaged, or lacks its format";
	}
	TRY(finding_add(health, "tracing", event->name, samples, remedy,
			"it has no trace fields: %s", cause));
	return finding_warn(health,
			    text_set(&warning, "a tracepoint has no trace fields: %s", cause));
}

struct pidx_error *health_check_fields(struct health *health, const struct field_plan *plan,
				       const struct resolved *resolved)
{
	for (size_t i = 0; i < plan->events.count; i++) {
		const struct event *event = &plan->recording->events.list.at[i];
		uint64_t misfits = plan->events.at[i].misfits;
		uint64_t unread = has_payloads(&event->attr) && !plan->events.at[i].layout
					  ? samples_of(resolved, i)
					  : 0;

		if (unread)
			TRY(report_unread(health, plan, event, unread));
		if (misfits)
			TRY(finding_add(
				health, "tracing", event->name, misfits, "copy the recording again",
				"%" PRIu64 " samples do not fit its format, and lack trace fields",
				misfits));
	}
	return NULL;
}
