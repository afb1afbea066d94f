/* speedscope's file format: a sampled profile for each thread, in time order. */
#include "base/parallel.h"
#include "output/export/gather.h"
#include "output/json.h"
#include "output/spool.h"

enum {
	PIECE_SAMPLES = 2048
};

static const char *const units[] = {
	[UNIT_COUNT] = "none", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"
};

static void put_frames(struct writer *writer, const struct profile *profile, struct json *json)
{
	json_array(json, "frames");
	vec_each(frame, &profile->frames) {
		struct pidx_label label = pidx_report_label(writer->report, frame->label);

		json_line(json, 1);
		json_object(json, NULL);
		json_escaped(json, "name", names_get(&writer->names, frame->label));
		if (label.file || label.path)
			json_string(json, "file", label.file ? label.file : label.path);
		json_end_object(json);
		sink_drain(&writer->sink);
	}
	json_end_array(json);
}

struct exporter {
	struct profile profile;
	VEC(struct json_numeral) numerals;
	const struct profile_thread *thread;
	size_t next;
	struct piece {
		_Alignas(64) const struct profile_thread *thread;
		size_t first, end; /* in the profile's order */
		vec_u32 frames;
	} pieces[PARALLEL_MAX];
};

static void exporter_deinit(struct exporter *exporter)
{
	profile_deinit(&exporter->profile);
	vec_deinit(&exporter->numerals);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		vec_deinit(&exporter->pieces[i].frames);
}

/* Neighbouring samples with one stack are written as one. */
static bool ends_run(const struct profile *profile, const struct profile_thread *thread, size_t i)
{
	return i + 1 == thread->count || profile_sample(profile, thread, i + 1)->node !=
						 profile_sample(profile, thread, i)->node;
}

static void begin_thread(const struct profile_thread *thread, const char *unit, struct json *json)
{
	SCOPED_TEXT name = { 0 };

	json_line(json, 0);
	json_object(json, NULL);
	json_string(json, "type", "sampled");
	json_string(json, "name",
		    text_set(&name, "%s (%d/%d)", thread->comm, thread->pid, thread->tid));
	json_string(json, "unit", unit);
	json_array(json, "samples");
	json->out->failed |= name.failed;
}

static void end_thread(const struct profile *profile, const struct profile_thread *thread,
		       struct json *json)
{
	uint64_t total = 0, before = 0;

	json_end_array(json);
	json_line(json, 1);
	json_array(json, "weights");
	for (size_t i = 0; i < thread->count; i++) {
		total += profile_weight(profile, profile_sample(profile, thread, i));
		if (!ends_run(profile, thread, i))
			continue;
		json_tight(json);
		json_number(json, NULL, total - before);
		before = total;
	}
	json_end_array(json);
	json_number(json, "startValue", 0);
	json_number(json, "endValue", total);
	json_end_object(json);
}

static struct pidx_error *take_piece(void *context, unsigned worker, bool *done)
{
	struct exporter *exporter = context;
	struct piece *piece = &exporter->pieces[worker];
	size_t left = exporter->profile.samples.count - exporter->next;

	*done = !left;
	while (left && exporter->thread->first + exporter->thread->count <= exporter->next)
		exporter->thread++;
	piece->thread = exporter->thread;
	piece->first = exporter->next;
	piece->end = exporter->next += left < PIECE_SAMPLES ? left : PIECE_SAMPLES;
	return NULL;
}

static struct pidx_error *put_piece(void *context, unsigned worker, struct writer *own)
{
	struct exporter *exporter = context;
	const struct profile *profile = &exporter->profile;
	struct piece *piece = &exporter->pieces[worker];
	const struct profile_thread *thread = piece->thread;
	/* The comma between two stacks goes with the first. */
	struct json json = { &own->sink.text, piece->first && piece->first == thread->first };
	const char *unit = units[profile_weight_unit(profile)];

	for (size_t at = piece->first; at < piece->end; at++) {
		size_t i = at - thread->first;

		if (!i)
			begin_thread(thread, unit, &json);
		if (!ends_run(profile, thread, i))
			continue;
		TRY(profile_frames(profile, profile_sample(profile, thread, i)->node,
				   &piece->frames));
		json_numerals_reversed(&json, exporter->numerals.at, piece->frames.at,
				       piece->frames.count);
		if (i + 1 < thread->count)
			json_tight(&json);
		else
			end_thread(profile, thread++, &json);
	}
	return NULL;
}

static struct pidx_error *write_speedscope(struct writer *writer)
{
	SCOPED(exporter_deinit) struct exporter exporter = { 0 };
	const struct profile *profile = &exporter.profile;
	struct json json = { .out = &writer->sink.text };
	size_t busiest = 0;

	TRY(names_init(&writer->names, writer->report, NAME_PLAIN, ESCAPE_JSON));
	TRY(profile_gather(&exporter.profile, writer->report, FRAME_PER_FUNCTION));
	exporter.thread = profile->threads.at;
	TRY(vec_resize(&exporter.numerals, profile->frames.count));
	vec_each(numeral, &exporter.numerals)
		*numeral = json_numeral_of((uint32_t)(numeral - exporter.numerals.at));
	json_object(&json, NULL);
	json_string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_string(&json, "exporter", "pidx " PIDX_VERSION);
	json_string(&json, "name", profile->event);
	json_object(&json, "shared");
	put_frames(writer, profile, &json);
	json_end_object(&json);
	json_line(&json, 0);
	json_array(&json, "profiles");
	TRY(spool(writer, (struct spool_steps){ take_piece, put_piece }, &exporter));
	for (size_t i = 0; i < profile->threads.count; i++)
		busiest = profile->threads.at[i].count > profile->threads.at[busiest].count
				  ? i
				  : busiest;
	json_end_array(&json);
	json_number(&json, "activeProfileIndex", busiest);
	json_finish(&json);
	return NULL;
}

const struct format format_speedscope = { .write[SHAPE_PROFILE] = write_speedscope };
