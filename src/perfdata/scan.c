/* The one ordered pass over a recording: all that depends on the order of records. */
#include "base/parallel.h"
#include "perfdata/counters.h"
#include "perfdata/features.h"
#include "perfdata/inflate.h"
#include "perfdata/pieces.h"

#include <inttypes.h>

/* A chunk of large samples is longer: its time goes to mapping pages, in which neighbours collide.
 */
enum {
	SHORTEST_CHUNK = 256 << 10,
	LONGEST_CHUNK = 1 << 20,
	ENOUGH_CHUNKS = 512, /* to keep many threads busy until the end */
	CHUNK_SAMPLES = 1024,
	LARGE_SAMPLES_FACTOR = 4,
	MOST_KEPT = 192 << 20
};

/* In pipes from old Google builds of perf, these record types are feature sections. */
enum {
	VENDOR_FIRST = 69,
	VENDOR_LAST = 80,
	VENDOR_FIRST_FEATURE = FEATURE_HOSTNAME
};

struct scan {
	struct recording *recording;
	struct region region;
	size_t chunk_size;
	struct chunk rest; /* of the region */
	struct chunk open; /* the chunk being filled; it has no size yet */
	uint64_t open_samples;
	bool is_stuck; /* no whole record comes next */
	bool vendor_features;
	struct inflater inflater;
	struct counters counters;
};

static void scan_deinit(struct scan *scan)
{
	inflater_deinit(&scan->inflater);
	counters_deinit(&scan->counters);
}

static void open_chunk(struct scan *scan)
{
	scan->open = scan->rest;
	scan->open.first_increase = scan->counters.values.count;
	scan->open_samples = 0;
}

static struct pidx_error *close_chunk(struct scan *scan)
{
	scan->open.records.size = (size_t)(scan->rest.records.data - scan->open.records.data);
	scan->recording->sample_records += scan->open_samples;
	if (scan->open_samples)
		TRY(vec_push(&scan->recording->chunks, scan->open));
	open_chunk(scan);
	return NULL;
}

/* Takes bytes that follow a record without being counted in its size. No chunk holds them. */
static struct pidx_error *take_payload(struct scan *scan, uint64_t size, struct bytes *payload)
{
	struct cursor c = cursor_over(scan->rest.records, false);

	TRY(close_chunk(scan));
	if (size > c.left)
		scan->recording->shortfall.missing_bytes += size - c.left;
	*payload = cursor_bytes(&c, size < c.left ? size : c.left);
	scan->rest.records = (struct bytes){ c.next, c.left };
	scan->rest.offset += payload->size;
	open_chunk(scan);
	return NULL;
}

static struct pidx_error *note_counters(struct scan *scan, const struct record *record)
{
	struct recording *recording = scan->recording;
	const struct event *event = events_of_sample(&recording->events, record);
	struct sample sample;

	if (!event || !sample_decode(record, &event->attr, recording->events.swap, &sample))
		return NULL;
	return counters_note(&scan->counters, &event->attr, &sample);
}

static struct pidx_error *add_deferred_chain(struct recording *recording,
					     const struct record *record, bool *malformed)
{
	struct trailer trailer;
	struct cursor c = sideband_split(&recording->events, record, &trailer);
	struct deferred_chain wanted = { .key = { cursor_u64(&c), (uint32_t)trailer.tid } }, *entry;
	uint64_t count = cursor_u64(&c);
	const uint8_t *chain = cursor_take_items(&c, count, 8);

	*malformed = c.overrun;
	if (c.overrun)
		return NULL;
	TRY(dict_get(&recording->deferred, &wanted.key, &entry));
	entry->chain = (struct words){ chain, count, c.swap };
	return NULL;
}

static struct pidx_error *add_piped_attr(struct scan *scan, struct bytes body)
{
	struct events *events = &scan->recording->events;
	struct cursor c = cursor_over(body, events->swap);
	struct attr attr;

	if (!attr_decode(body, events->swap, &attr) ||
	    !cursor_take(&c, attr.size ? attr.size : PERF_ATTR_SIZE_VER0))
		return error_new("damaged: the description of an event is cut short");
	TRY(events_add(events, &attr, cursor_bytes(&c, c.left)));
	/* The counters of earlier samples were taken by the events known then. */
	if (events->order_matters && (scan->open_samples || scan->recording->chunks.count))
		return error_new("damaged: an event is described after samples that may read it");
	return NULL;
}

static struct pidx_error *update_event(struct recording *recording, struct cursor *c)
{
	uint64_t what = cursor_u64(c);
	struct event *event = events_by_id(&recording->events, cursor_u64(c));
	struct bytes name = cursor_string(c, c->left);

	if (what != EVENT_UPDATE_NAME || !event || !name.size)
		return NULL;
	return arena_printf(&recording->arena, &event->name, "%.*s", BYTES_ARGUMENTS(name));
}

static void set_feature(struct recording *recording, uint64_t feature, struct bytes section)
{
	/* A pipe ends its features with an empty one, numbered after the last that its writer knew.
	 */
	if (feature < FEATURE_BITS && (section.size || feature == FEATURE_BRANCH_STACK)) {
		recording->features[feature] = section;
		recording->has_feature[feature] = true;
	}
}

/* Type 69 is the hostname there: one string that fills the record. Upstream it is a table. */
static bool opens_vendor_features(const struct recording *recording, const struct record *record)
{
	struct cursor c = cursor_over(record->body, recording->events.swap);

	return recording->pipe && record->type == VENDOR_FIRST && features_string(&c).size &&
	       !c.left;
}

static struct pidx_error *take_tool_record(struct scan *scan, const struct record *record)
{
	struct recording *recording = scan->recording;
	struct cursor c = cursor_over(record->body, recording->events.swap);
	struct bytes payload;

	scan->vendor_features |= opens_vendor_features(recording, record);
	if (scan->vendor_features && record->type >= VENDOR_FIRST && record->type <= VENDOR_LAST) {
		set_feature(recording, record->type - VENDOR_FIRST + VENDOR_FIRST_FEATURE,
			    record->body);
		return NULL;
	}
	switch (record->type) {
	case RECORD_ATTR:
		return recording->pipe ? add_piped_attr(scan, record->body) : NULL;
	case RECORD_TRACING_DATA:
		/* In a file this type is simpleperf's, which counts the data in the record's size.
		 */
		if (recording->pipe) {
			TRY(take_payload(scan, cursor_u32(&c), &payload));
			set_feature(recording, FEATURE_TRACING_DATA, payload);
		}
		return NULL;
	case RECORD_BUILD_ID:
		return features_add_build_id(recording, record);
	case RECORD_AUXTRACE:
		return take_payload(scan, cursor_u64(&c), &payload);
	case RECORD_EVENT_UPDATE:
		return update_event(recording, &c);
	case RECORD_FEATURE: {
		uint64_t feature = cursor_u64(&c);

		set_feature(recording, feature, cursor_bytes(&c, c.left));
		return NULL;
	}
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		payload = record->type == RECORD_COMPRESSED ? record->body
							    : cursor_bytes(&c, cursor_u64(&c));
		if (c.overrun || scan->region.decompressed)
			return error_new("damaged: a compressed record is malformed");
		return inflater_feed(&scan->inflater, payload, recording->scratch_beside);
	default:
		return NULL;
	}
}

static struct pidx_error *take_other_record(struct scan *scan, const struct record *record)
{
	struct recording *recording = scan->recording;
	bool malformed = false;

	if (record->type == RECORD_CALLCHAIN_DEFERRED)
		TRY(add_deferred_chain(recording, record, &malformed));
	else if (sideband_wants(record->type))
		TRY(sideband_add(&recording->sideband, &recording->events, record, &malformed));
	else if (record->type >= RECORD_ATTR && record->type <= RECORD_LAST_OF_TOOL)
		TRY(take_tool_record(scan, record));
	else
		recording->shortfall.unknown_records++;
	recording->shortfall.malformed_records += malformed;
	return NULL;
}

static struct pidx_error *advance(struct scan *scan, size_t size)
{
	struct chunk *rest = &scan->rest;

	if ((rest->offset + size) >> WINDOW_BITS != rest->offset >> WINDOW_BITS)
		TRY(vec_push(&scan->recording->landmarks, rest->offset));
	rest->records = (struct bytes){ rest->records.data + size, rest->records.size - size };
	rest->offset += size;
	return NULL;
}

static struct pidx_error *count_samples(struct scan *scan, uint32_t samples)
{
	size_t size = (size_t)(scan->rest.records.data - scan->open.records.data);

	scan->open_samples += samples;
	if (size >= LONGEST_CHUNK / CHUNK_SAMPLES * scan->open_samples)
		size /= LARGE_SAMPLES_FACTOR;
	return size >= scan->chunk_size ? close_chunk(scan) : NULL;
}

static struct pidx_error *take_next(struct scan *scan)
{
	const struct events *events = &scan->recording->events;
	struct chunk after = scan->rest;
	struct record record;

	scan->is_stuck =
		!chunk_next(&after, events->swap, &record) || record.type > RECORD_LAST_PLAUSIBLE;
	if (scan->is_stuck)
		return NULL;
	TRY(advance(scan, RECORD_HEADER_SIZE + record.body.size));
	if (record.type != PERF_RECORD_SAMPLE)
		TRY(take_other_record(scan, &record));
	else if (events->order_matters)
		TRY(note_counters(scan, &record));
	return count_samples(scan, record.type == PERF_RECORD_SAMPLE);
}

/* While other threads read pieces, no event may be added. */
static bool may_go_on(const struct scan *scan)
{
	struct cursor c = cursor_over(scan->rest.records, scan->recording->events.swap);

	return !scan->is_stuck && !(scan->recording->pipe && cursor_u32(&c) == RECORD_ATTR);
}

static struct pidx_error *take_until(struct scan *scan, const uint8_t *end)
{
	while (scan->rest.records.data < end && may_go_on(scan))
		TRY(take_next(scan));
	return NULL;
}

static struct pidx_error *adopt(struct scan *scan, const struct piece *piece)
{
	TRY(sideband_append(&scan->recording->sideband, &piece->sideband));
	scan->recording->shortfall.malformed_records += piece->malformed_records;
	vec_each(record, &piece->others)
		TRY(take_other_record(scan, record));
	vec_each(stretch, &piece->stretches) {
		TRY(advance(scan, (size_t)(stretch->end - scan->rest.records.data)));
		TRY(count_samples(scan, stretch->samples));
	}
	return NULL;
}

static struct pidx_error *take_piece(void *context, const struct piece *piece, bool *wants_more)
{
	struct scan *scan = context;

	TRY(take_until(scan, piece->start));
	if (scan->rest.records.data == piece->start && !scan->recording->events.order_matters)
		TRY(adopt(scan, piece));
	TRY(take_until(scan, piece->limit));
	*wants_more = may_go_on(scan);
	return NULL;
}

/* The next pass starts there, and mapping a page costs more than scanning it. It costs little
 * beside reading the branches on it. */
static size_t bytes_to_keep(const struct scan *scan)
{
	size_t half = scan->rest.records.size / 2;

	if (scan->region.decompressed || scan->recording->regions.count > 1 ||
	    events_have_branches(&scan->recording->events))
		return 0;
	return half < MOST_KEPT ? half : MOST_KEPT;
}

static struct pidx_error *take_records(struct scan *scan)
{
	struct recording *recording = scan->recording;
	size_t share = scan->rest.records.size / ENOUGH_CHUNKS;

	scan->chunk_size = share < SHORTEST_CHUNK  ? SHORTEST_CHUNK
			   : share > LONGEST_CHUNK ? LONGEST_CHUNK
						   : share;
	scan->is_stuck = false;
	while (!scan->is_stuck && recording->pipe && !recording->sample_records &&
	       !scan->open_samples && !scan->inflater.stream)
		TRY(take_next(scan));
	size_t kept = bytes_to_keep(scan);

	recording->kept_until = kept ? scan->rest.offset + kept : 0;
	TRY(pieces_read(&(struct piece_reader){ &recording->events, scan->rest, kept,
						recording->jobs, &recording->progress, take_piece,
						scan }));
	while (!scan->is_stuck)
		TRY(take_next(scan));
	return close_chunk(scan);
}

static struct pidx_error *scan_region(struct scan *scan, struct region region)
{
	struct recording *recording = scan->recording;

	if (!region.records.size)
		return NULL;
	scan->region = region;
	scan->rest.records = region.records;
	open_chunk(scan);
	TRY(take_records(scan));

	size_t left = scan->rest.records.size;
	if (left && region.whole)
		return error_new("damaged: there is no valid record at offset %" PRIu64,
				 region.file_offset + region.records.size - left);
	if (left && !recording->shortfall.trailing_bytes)
		recording->shortfall.unpacks_short = region.decompressed;
	recording->shortfall.trailing_bytes += left;
	if (!scan->inflater.stream)
		return NULL;

	TRY(vec_resize(&recording->files, recording->files.count + 1));
	struct mapped *unpacked = &recording->files.at[recording->files.count - 1];
	TRY(inflater_finish(&scan->inflater, unpacked));
	inflater_deinit(&scan->inflater);
	return vec_push(&recording->regions,
			(struct region){ .records = unpacked->bytes, .decompressed = true });
}

static struct pidx_error *scan_all(struct recording *recording)
{
	SCOPED(scan_deinit)
	struct scan scan = { .recording = recording, .inflater.jobs = recording->jobs };

	/* A region with compressed records adds another. */
	for (size_t i = 0; i < recording->regions.count; i++)
		TRY(scan_region(&scan, recording->regions.at[i]));
	TRY(events_check(&recording->events));
	TRY(counters_finish(&scan.counters, &recording->increases));
	switches_date_losses(&recording->sideband.switches);
	for (size_t i = 0; recording->events.untimed && i < recording->sideband.changes.count; i++)
		recording->sideband.changes.at[i].moment.time = 0;
	return features_apply(recording);
}

struct pidx_error *recording_scan(struct recording *recording)
{
	return error_in(scan_all(recording), "%s", recording->name);
}
