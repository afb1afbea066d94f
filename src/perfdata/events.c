#include "perfdata/events.h"

enum {
	WORD = 8
};

void events_deinit(struct events *events)
{
	vec_each(event, &events->list)
		vec_deinit(&event->ids);
	vec_deinit(&events->list);
	dict_deinit(&events->by_id);
}

/* The word of a sample that holds its id, or -1. */
static int id_word(uint64_t type)
{
	if (type & PERF_SAMPLE_IDENTIFIER)
		return 0;
	if (!(type & PERF_SAMPLE_ID))
		return -1;
	return !!(type & PERF_SAMPLE_IP) + !!(type & PERF_SAMPLE_TID) +
	       !!(type & PERF_SAMPLE_TIME) + !!(type & PERF_SAMPLE_ADDR);
}

struct pidx_error *events_add(struct events *events, const struct attr *attr, struct bytes ids)
{
	uint32_t number = (uint32_t)events->list.count;

	if (number > UINT16_MAX)
		return error_new("it has more than %u events", UINT16_MAX);
	TRY(vec_push(&events->list, (struct event){ .attr = *attr }));
	for (struct cursor c = cursor_over(ids, events->swap); c.left >= WORD;) {
		uint64_t id = cursor_u64(&c);
		struct event_by_id *entry;

		TRY(vec_push(&events->list.at[number].ids, id));
		TRY(dict_get(&events->by_id, &id, &entry));
		entry->event = number;
		events->by_low_bits[id % COUNT_OF(events->by_low_bits)] =
			(uint32_t)(entry - events->by_id.at);
	}
	if (number)
		events->id_end = (size_t)(id_word(events->list.at[0].attr.sample_type) + 1) * WORD;
	if (!attr_has(attr, ATTR_SAMPLE_ID_ALL) || !(attr->sample_type & PERF_SAMPLE_TIME))
		events->untimed = true;
	if (attr->sample_type & PERF_SAMPLE_READ)
		events->order_matters = true;
	return NULL;
}

struct pidx_error *events_check(const struct events *events)
{
	if (!events->list.count)
		return error_new("it describes no event");
	const struct attr *first = &events->list.at[0].attr;

	for (size_t i = 1; i < events->list.count; i++) {
		const struct attr *attr = &events->list.at[i].attr;
		int word = id_word(first->sample_type);

		if (!attr_is_dummy(attr) && (word < 0 || word != id_word(attr->sample_type)))
			return error_new(
				"it has several events, and no id that tells their samples apart");
	}
	return NULL;
}

struct event *events_look_up(const struct events *events, uint64_t id)
{
	const struct event_by_id *entry = dict_find(&events->by_id, &id);

	if (entry)
		return &events->list.at[entry->event];
	/* The records that perf makes up itself carry id 0. */
	return !id || events->list.count == 1 ? events->list.at : NULL;
}

const struct event *events_of_sideband(const struct events *events, const struct record *record)
{
	const struct event *first = events->list.at;

	/* Without IDENTIFIER, all events have the same trailer. */
	if (events->list.count < 2 || !attr_has(&first->attr, ATTR_SAMPLE_ID_ALL) ||
	    !(first->attr.sample_type & PERF_SAMPLE_IDENTIFIER) || record->body.size < WORD)
		return first;
	const uint8_t *id = record->body.data + record->body.size - WORD;
	const struct event *event = events_by_id(events, load_u64(id, events->swap));

	return event ? event : first;
}
