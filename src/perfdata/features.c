#include "perfdata/features.h"

#include "trace/tracing_data.h"

bool features_bit(const struct recording *recording, const uint8_t *bitmap, uint64_t bit)
{
	bool swap = recording->events.swap;

	if (recording->narrow_longs)
		return load_u32(bitmap + bit / 32 * 4, swap) >> bit % 32 & 1;
	return load_u64(bitmap + bit / 64 * 8, swap) >> bit % 64 & 1;
}

/* -C may follow other letters, as in -gC0. */
static bool may_name_cpus(struct bytes word)
{
	if (word.size < 2 || word.data[0] != '-')
		return false;
	return word.data[1] == '-' ? word.size >= strlen("--cpu") &&
					     !memcmp(word.data, "--cpu", strlen("--cpu"))
				   : memchr(word.data, 'C', word.size) != NULL;
}

/*
 * An event has an id for each CPU, or with --per-thread for each thread. And the option may be one
 * of the workload. So it takes both signs.
 */
bool features_limit_cpus(const struct recording *recording, const struct event *event)
{
	struct cursor counts = features_cursor(recording, FEATURE_NRCPUS),
		      command = features_cursor(recording, FEATURE_CMDLINE);

	cursor_u32(&counts); /* those that there could be; then those online */
	if (event->ids.count >= cursor_u32(&counts))
		return false;
	for (uint32_t left = cursor_u32(&command); left && command.left; left--)
		if (may_name_cpus(features_string(&command)))
			return true;
	return false;
}

bool features_follow_at_once(const struct recording *recording, struct bytes file)
{
	struct cursor c = cursor_over(file, recording->events.swap);

	cursor_take(&c, recording->data_offset);
	/* A record's header, read as an offset, is far larger than the file or not where it leads.
	 */
	uint64_t offset = cursor_u64(&c), size = cursor_u64(&c);
	return !c.overrun && offset > recording->data_offset && offset <= file.size &&
	       size <= file.size - offset && offset - recording->data_offset <= 16 * FEATURE_BITS;
}

struct pidx_error *features_add_build_id(struct recording *recording, const struct record *record)
{
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct build_id_entry entry = { .in_kernel = mode == PERF_RECORD_MISC_KERNEL };
	struct cursor c = cursor_over(record->body, recording->events.swap);

	cursor_u32(&c);
	struct bytes id = cursor_bytes(&c, BUILD_ID_MAX);
	uint8_t size = cursor_u8(&c);
	cursor_take(&c, 3);
	if (c.overrun || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;
	if (record->misc & MISC_BUILD_ID_SIZE && size < id.size)
		id.size = size;
	entry.id = build_id_from(id);
	TRY(strings_add_bytes(&recording->sideband.names, cursor_string(&c, c.left), &entry.path));
	return entry.id.size ? vec_push(&recording->build_ids, entry) : NULL;
}

static struct pidx_error *keep(struct recording *recording, struct bytes string, const char **out)
{
	*out = arena_copy(&recording->arena, string.data, string.size);
	return *out ? NULL : error_no_memory();
}

static struct pidx_error *keep_feature(struct recording *recording, enum feature feature,
				       const char **out)
{
	struct cursor c = features_cursor(recording, feature);

	return keep(recording, features_string(&c), out);
}

static struct pidx_error *name_described_events(struct recording *recording)
{
	struct events *events = &recording->events;
	struct cursor c = features_cursor(recording, FEATURE_EVENT_DESC);
	uint32_t count = cursor_u32(&c), attr_size = cursor_u32(&c);

	for (uint32_t i = 0; i < count; i++) {
		cursor_take(&c, attr_size);
		uint32_t id_count = cursor_u32(&c);
		struct bytes name = features_string(&c);
		const uint8_t *ids = cursor_take_items(&c, id_count, 8);

		if (c.overrun)
			break;
		struct event *event = i < events->list.count ? &events->list.at[i] : NULL;
		if (id_count && events->by_id.count)
			event = events_by_id(events, load_u64(ids, c.swap));
		if (event && !event->name && name.size)
			TRY(keep(recording, name, &event->name));
	}
	return NULL;
}

static struct pidx_error *name_remaining_events(struct recording *recording)
{
	SCOPED(tracing_data_deinit) struct tracing_data tracing = { 0 };

	TRY(tracing_data_read(recording->features[FEATURE_TRACING_DATA], &tracing));
	vec_each(event, &recording->events.list) {
		const struct trace_format *format = tracing_data_find(&tracing, event->attr.config);
		SCOPED_TEXT name = { 0 };

		if (event->name)
			continue;
		if (event->attr.type == PERF_TYPE_TRACEPOINT && format)
			text_printf(&name, "%s:%.*s", format->system,
				    BYTES_ARGUMENTS(format->name));
		else
			attr_default_name(&event->attr, &name);
		TRY(text_check(&name));
		TRY(arena_printf(&recording->arena, &event->name, "%s", text_string(&name)));
	}
	return NULL;
}

struct pidx_error *features_apply(struct recording *recording)
{
	struct chunk build_ids = { .records = recording->features[FEATURE_BUILD_ID] };
	struct record record;

	TRY(keep_feature(recording, FEATURE_HOSTNAME, &recording->hostname));
	TRY(keep_feature(recording, FEATURE_OSRELEASE, &recording->os_release));
	TRY(keep_feature(recording, FEATURE_ARCH, &recording->arch));
	while (chunk_next(&build_ids, recording->events.swap, &record))
		TRY(features_add_build_id(recording, &record));
	for (unsigned bit = FEATURES_KNOWN; bit < FEATURE_BITS; bit++)
		recording->shortfall.unknown_features += recording->has_feature[bit];
	TRY(name_described_events(recording));
	TRY(name_remaining_events(recording));
	vec_each(event, &recording->events.list)
		event->attr.has_wait_in_raw =
			event_is_off_cpu(event) && event->attr.sample_type & PERF_SAMPLE_RAW;
	return NULL;
}

bool features_clock(const struct recording *recording, struct clock_reference *out)
{
	struct cursor c = features_cursor(recording, FEATURE_CLOCK_DATA);

	cursor_u32(&c);
	out->clock_id = cursor_u32(&c);
	out->wall_ns = cursor_u64(&c);
	out->clock_ns = cursor_u64(&c);
	return !c.overrun;
}

uint64_t recording_wall_offset(const struct recording *recording)
{
	struct clock_reference reference;

	return features_clock(recording, &reference) ? reference.wall_ns - reference.clock_ns : 0;
}
