/* The events of a recording, and which of them a record belongs to. */
#pragma once

#include "base/arena.h"
#include "base/dict.h"
#include "perfdata/attr.h"

struct record {
	uint32_t type;
	uint16_t misc;
	struct bytes body; /* without the header */
	uint64_t offset;   /* counted through all regions of the recording, so it orders records */
};

struct event {
	struct attr attr;
	const char *name; /* NULL until it is known */
	vec_u64 ids;
};

struct event_by_id {
	uint64_t key;
	uint32_t event;
};

struct events {
	VEC(struct event) list;
	DICT(struct event_by_id) by_id;
	uint32_t by_low_bits[256]; /* a guess in `by_id`. The kernel numbers events in a row */
	size_t id_end;		   /* in a sample's body; 0 if all samples are of the first event */
	bool swap;
	bool untimed;	    /* some records carry no time, so only their offsets order them */
	bool order_matters; /* samples hold running counts */
};

/* Of `perf record --off-cpu`. It needs the event's name. */
static inline bool event_is_off_cpu(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
	       strcmp(event->name, "offcpu-time") == 0;
}

static inline bool events_have_branches(const struct events *events)
{
	vec_each(event, &events->list)
		if (attr_has_branches(&event->attr))
			return true;
	return false;
}

static inline bool events_have_user_stacks(const struct events *events)
{
	vec_each(event, &events->list)
		if (event->attr.sample_type & PERF_SAMPLE_STACK_USER)
			return true;
	return false;
}

void events_deinit(struct events *events);
MUST struct pidx_error *events_add(struct events *events, const struct attr *attr,
				   struct bytes ids);
/* Fails if samples could not be told apart. */
MUST struct pidx_error *events_check(const struct events *events);
/* These return NULL if there is no such event. */
struct event *events_look_up(const struct events *events, uint64_t id);
const struct event *events_of_sideband(const struct events *events, const struct record *record);

static inline struct event *events_by_id(const struct events *events, uint64_t id)
{
	uint32_t guess = events->by_low_bits[id % COUNT_OF(events->by_low_bits)];

	return guess < events->by_id.count && events->by_id.at[guess].key == id
		       ? &events->list.at[events->by_id.at[guess].event]
		       : events_look_up(events, id);
}

static inline const struct event *events_of_sample(const struct events *events,
						   const struct record *record)
{
	if (!events->id_end)
		return events->list.at;
	return record->body.size < events->id_end
		       ? NULL
		       : events_by_id(events, load_u64(record->body.data + events->id_end -
							       sizeof(uint64_t),
						       events->swap));
}
