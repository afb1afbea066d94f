/* speedscope's file format: a sampled profile for each thread, in time order. */
#include "base/parallel.h"
#include "output/export/profile.h"
#include "output/spool.h"

enum {
	PIECE_SAMPLES = 2048
};

static void put_frames(struct writer *writer, const struct profile *profile)
{
	struct text *out = &writer->sink.text;

	vec_each(frame, &profile->frames) {
		struct pidx_label label = pidx_report_label(writer->report, frame->label);

		text_puts(out,
			  frame == profile->frames.at ? "\n {\"name\": \"" : ",\n {\"name\": \"");
		names_put(&writer->names, frame->label, out);
		text_putc(out, '"');
		if (label.file || label.path)
			put_json(out, ", \"file\": ", label.file ? label.file : label.path);
		text_putc(out, '}');
		sink_drain(&writer->sink);
	}
}

/* A frame's number and a comma, as text. */
struct numeral {
	char text[15];
	uint8_t length;
};

struct exporter {
	struct profile profile;
	VEC(struct numeral) numerals;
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

static void begin_thread(struct writer *writer, const struct profile *profile,
			 const struct profile_thread *thread)
{
	struct text *out = &writer->sink.text;

	text_puts(out, thread->first ? ",\n" : "\n");
	put_json(
		out, "{\"type\": \"sampled\", \"name\": ",
		text_set(&writer->names.raw, "%s (%d/%d)", thread->comm, thread->pid, thread->tid));
	put_json(out, ", \"unit\": ",
		 profile->period_is_time && !writer->report->weigh_samples ? "nanoseconds"
									   : "none");
	text_puts(out, ", \"samples\": [");
}

static void end_thread(struct text *out, const struct profile *profile,
		       const struct profile_thread *thread)
{
	uint64_t total = 0, before = 0;

	text_puts(out, "],\n \"weights\": [");
	for (size_t i = 0; i < thread->count; i++) {
		total += profile_sample(profile, thread, i)->weight;
		if (!ends_run(profile, thread, i))
			continue;
		put_number(out, total - before, 0);
		text_append(out, ",", i + 1 < thread->count);
		before = total;
	}
	text_puts(out, "], \"startValue\": 0, \"endValue\": ");
	put_number(out, total, 0);
	text_putc(out, '}');
}

static struct pidx_error *put_stack(const struct exporter *exporter, uint32_t node, vec_u32 *frames,
				    struct text *out)
{
	TRY(profile_frames(&exporter->profile, node, frames));
	if (!text_grow(out, (frames->count + 1) * sizeof(struct numeral)))
		return error_no_memory();
	char *next = out->bytes + out->size;

	*next++ = '[';
	for (size_t i = frames->count; i--;) {
		const struct numeral *numeral = &exporter->numerals.at[frames->at[i]];

		memcpy(next, numeral, sizeof(*numeral));
		next += numeral->length;
	}
	next[-1] = ']';
	out->size = (size_t)(next - out->bytes);
	return NULL;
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
	struct text *out = &own->sink.text;

	for (size_t at = piece->first; at < piece->end; at++) {
		size_t i = at - thread->first;

		if (!i)
			begin_thread(own, profile, thread);
		if (!ends_run(profile, thread, i))
			continue;
		TRY(put_stack(exporter, profile_sample(profile, thread, i)->node, &piece->frames,
			      out));
		if (i + 1 < thread->count)
			text_putc(out, ',');
		else
			end_thread(out, profile, thread++);
	}
	return NULL;
}

struct pidx_error *write_speedscope(struct writer *writer)
{
	SCOPED(exporter_deinit) struct exporter exporter = { 0 };
	const struct profile *profile = &exporter.profile;
	struct text *out = &writer->sink.text;
	size_t busiest = 0;

	TRY(profile_gather(&exporter.profile, writer->report, FRAME_PER_FUNCTION));
	exporter.thread = profile->threads.at;
	TRY(vec_resize(&exporter.numerals, profile->frames.count));
	vec_each(numeral, &exporter.numerals)
		numeral->length = (uint8_t)snprintf(numeral->text, sizeof(numeral->text), "%u,",
						    (unsigned)(numeral - exporter.numerals.at));
	text_puts(
		out,
		"{\"$schema\": \"https://www.speedscope.app/file-format-schema.json\", \"exporter\": \"pidx " PIDX_VERSION
		"\"");
	put_json(out, ", \"name\": ", profile->event);
	text_puts(out, ", \"shared\": {\"frames\": [");
	put_frames(writer, profile);
	text_puts(out, "]},\n\"profiles\": [");
	TRY(spool(writer, (struct spool_steps){ take_piece, put_piece }, &exporter));
	for (size_t i = 0; i < profile->threads.count; i++)
		busiest = profile->threads.at[i].count > profile->threads.at[busiest].count
				  ? i
				  : busiest;
	text_printf(out, "], \"activeProfileIndex\": %zu}\n", busiest);
	return NULL;
}
