#include "build/profile.h"

enum {
	TOTALS_AHEAD = 16
};

#define WRITE(draft, array, vec)                                                                   \
	index_write_array((draft)->writer, ARRAY_##array, (vec).at, (vec).count)

static uint8_t event_flags(const struct attr *attr)
{
	static const struct {
		uint64_t sampled;
		uint8_t flag;
	} all[] = { { PERF_SAMPLE_IP, EVENT_HAS_IP },
		    { PERF_SAMPLE_TID, EVENT_HAS_TID },
		    { PERF_SAMPLE_TIME, EVENT_HAS_TIME },
		    { PERF_SAMPLE_CPU, EVENT_HAS_CPU },
		    { PERF_SAMPLE_PERIOD, EVENT_HAS_PERIOD },
		    { PERF_SAMPLE_ADDR, EVENT_HAS_ADDRESS },
		    { PERF_SAMPLE_DATA_SRC, EVENT_HAS_DATA_SOURCE } };
	uint8_t flags = attr->type == PERF_TYPE_TRACEPOINT ? EVENT_IS_TRACEPOINT : 0;

	for (size_t i = 0; i < COUNT_OF(all); i++)
		flags |= attr->sample_type & all[i].sampled ? all[i].flag : 0;
	return flags;
}

struct total_number {
	struct total_key {
		uint32_t function, event;
	} key;
};

static struct pidx_error *write_function_totals(const struct profile *profile, struct draft *draft)
{
	const frame_totals *parts = &profile->resolved->frame_totals;
	const struct index_frame *frames = profile->frames->frames.at;
	SCOPED_VEC(struct index_function_total) totals = { 0 };
	SCOPED_DICT(struct total_number) numbers = { 0 };
	SCOPED(vec_deinit) vec_u32 last = { 0 }; /* by function: its last total, plus one */

	TRY(vec_resize(&last, profile->functions->functions.count));
	TRY(vec_reserve(&totals, 1));
	for (size_t i = 0; i < parts->count; i++) {
		const struct frame_total *part = &parts->at[i];
		struct total_key key = { frames[part->key.frame].function, part->key.event };
		uint32_t *plus_one = &last.at[key.function];
		struct total_number *entry;

		if (i + TOTALS_AHEAD < parts->count)
			__builtin_prefetch(&frames[part[TOTALS_AHEAD].key.frame].function);
		if (!*plus_one || totals.at[*plus_one - 1].event != key.event) {
			TRY(dict_get(&numbers, &key, &entry));
			*plus_one = (uint32_t)(entry - numbers.at) + 1;
			if (*plus_one > totals.count)
				TRY(vec_push(&totals, (struct index_function_total){
							      .event = key.event,
							      .function = key.function }));
		}
		weight_add(&totals.at[*plus_one - 1].weight, part->weight);
	}
	return WRITE(draft, FUNCTION_TOTALS, totals);
}

struct pidx_error *frames_write(const struct profile *profile, struct draft *draft)
{
	TRY(write_function_totals(profile, draft));
	TRY(WRITE(draft, FUNCTIONS, profile->functions->functions));
	TRY(WRITE(draft, SOURCES, profile->functions->places));
	return WRITE(draft, FRAMES, profile->frames->frames);
}

static struct pidx_error *write_events(const struct profile *profile, struct draft *draft)
{
	SCOPED_VEC(struct index_event) events = { 0 };

	vec_each(event, &profile->inputs->recording.events.list) {
		struct index_event stored = {
			.flags = event_flags(&event->attr),
			.is_dummy = attr_is_dummy(&event->attr),
			.has_stacks = event->attr.has_wait_in_raw ||
				      event->attr.sample_type &
					      (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER),
			.is_time = event_is_off_cpu(event) ||
				   (event->attr.type == PERF_TYPE_SOFTWARE &&
				    event->attr.config <= PERF_COUNT_SW_TASK_CLOCK)
		};

		TRY(strings_add(&draft->strings, event->name, &stored.name));
		TRY(vec_push(&events, stored));
	}
	for (size_t i = 0; events.count && i < profile->resolved->frame_totals.count; i++) {
		const struct frame_total *part = &profile->resolved->frame_totals.at[i];

		total_add(&events.at[part->key.event].total, part->weight);
	}
	/* No sum within an event is above its total, so no query has to check its own. */
	for (size_t i = 0; i < events.count; i++)
		if (events.at[i].total.period == UINT64_MAX)
			return error_new(
				"%s: damaged: the periods of %s add up to more than 64 bits hold",
				profile->inputs->recording.name,
				profile->inputs->recording.events.list.at[i].name);
	return WRITE(draft, EVENTS, events);
}

static struct pidx_error *write_threads(const struct profile *profile, struct draft *draft,
					uint64_t *processes)
{
	const struct shared_set *set = &profile->resolved->threads;
	SCOPED_VEC(struct index_thread) threads = { 0 };
	SCOPED_DICT(struct { int32_t key; }) pids = { 0 };
	SCOPED_TEXT unnamed = { 0 };

	TRY(vec_resize(&threads, shared_set_count(set)));
	for (uint32_t i = 1; i < threads.count; i++) {
		const struct shared_key *key = shared_set_key(set, i);
		struct index_thread *thread = &threads.at[i];
		__auto_type pid = pids.at;

		thread->pid = (int32_t)key->first;
		thread->tid = (int32_t)key->second;
		TRY(dict_get(&pids, &thread->pid, &pid));
		TRY(strings_add(&draft->strings,
				key->wide == TIMELINE_UNNAMED
					? text_set(&unnamed, ":%d", thread->tid)
					: strings_at(&profile->inputs->recording.sideband.names,
						     (uint32_t)key->wide),
				&thread->comm));
	}
	*processes = pids.count;
	return WRITE(draft, THREADS, threads);
}

static struct pidx_error *write_binaries(const struct profile *profile, struct draft *draft)
{
	SCOPED_VEC(struct index_binary) binaries = { 0 };

	vec_each(binary, &profile->inputs->timeline.binaries.list) {
		const struct build_id *found =
			&profile->inputs->objects->list.at[binaries.count].object.build_id;
		struct index_binary stored = {
			.flags = (binaries.count == BINARY_UNKNOWN ? BINARY_UNMAPPED : 0) |
				 (binary->file.in_kernel || binaries.count == BINARY_GUEST_KERNEL
					  ? BINARY_IN_KERNEL
					  : 0) |
				 (binary->kind == BINARY_ANONYMOUS || binary->kind == BINARY_NOWHERE
					  ? BINARY_HAS_NO_FILE
					  : 0),
		};

		TRY(strings_add(&draft->strings, binary->name, &stored.name));
		TRY(strings_add(&draft->strings, binary->path, &stored.path));
		TRY(strings_add(&draft->strings,
				build_id_text(found->size ? found : &binary->build_id).hex,
				&stored.build_id));
		TRY(vec_push(&binaries, stored));
	}
	return WRITE(draft, BINARIES, binaries);
}

struct pidx_error *mappings_write(const struct timeline *timeline, struct draft *draft)
{
	SCOPED_VEC(struct index_mapping) mappings = { 0 };

	TRY(vec_reserve(&mappings, timeline->mappings.count));
	vec_each(one, &timeline->mappings)
		mappings.at[mappings.count++] =
			(struct index_mapping){ one->start, one->end,	 one->offset,
						one->time,  one->binary, one->pid };
	return WRITE(draft, MAPPINGS, mappings);
}

struct pidx_error *tables_write(const struct profile *profile, struct draft *draft,
				uint64_t *processes)
{
	TRY(write_events(profile, draft));
	TRY(write_threads(profile, draft, processes));
	return write_binaries(profile, draft);
}
