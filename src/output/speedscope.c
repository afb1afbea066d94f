/* speedscope's file format: a sampled profile for each thread, in time order. */
#include "output/profile.h"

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

/* Neighbouring samples with one stack are written as one. */
static struct pidx_error *put_thread(struct writer *writer, const struct profile *profile,
				     const struct profile_thread *thread)
{
	struct text *out = &writer->sink.text;
	SCOPED(vec_deinit) vec_u32 frames = { 0 };
	SCOPED_TEXT weights = { 0 };
	uint64_t total = 0, weight = 0;

	put_json(
		out, "{\"type\": \"sampled\", \"name\": ",
		text_set(&writer->names.raw, "%s (%d/%d)", thread->comm, thread->pid, thread->tid));
	put_json(out, ", \"unit\": ",
		 profile->period_is_time && !writer->report->weigh_samples ? "nanoseconds"
									   : "none");
	text_puts(out, ", \"samples\": [");
	for (size_t i = 0; i < thread->count && sink_drain(&writer->sink); i++) {
		const struct profile_sample *sample = profile_sample(profile, thread, i);

		weight += sample->weight;
		if (i + 1 < thread->count &&
		    profile_sample(profile, thread, i + 1)->node == sample->node)
			continue;
		TRY(profile_frames(profile, sample->node, &frames));
		text_puts(out, weights.size ? ",[" : "[");
		while (frames.count) {
			put_number(out, frames.at[--frames.count], 0);
			text_putc(out, frames.count ? ',' : ']');
		}
		text_puts(&weights, weights.size ? "," : "");
		put_number(&weights, weight, 0);
		total += weight;
		weight = 0;
	}
	text_printf(out, "],\n \"weights\": [%s], \"startValue\": 0, \"endValue\": ",
		    text_string(&weights));
	put_number(out, total, 0);
	text_putc(out, '}');
	return text_check(&weights);
}

struct pidx_error *write_speedscope(struct writer *writer)
{
	SCOPED(profile_deinit) struct profile profile = { 0 };
	struct text *out = &writer->sink.text;
	size_t busiest = 0;

	TRY(profile_gather(&profile, writer->report, FRAME_PER_FUNCTION));
	text_puts(
		out,
		"{\"$schema\": \"https://www.speedscope.app/file-format-schema.json\", \"exporter\": \"pidx " PIDX_VERSION
		"\"");
	put_json(out, ", \"name\": ", profile.event);
	text_puts(out, ", \"shared\": {\"frames\": [");
	put_frames(writer, &profile);
	text_puts(out, "]},\n\"profiles\": [");
	for (size_t i = 0; i < profile.threads.count; i++) {
		text_puts(out, i ? ",\n" : "\n");
		TRY(put_thread(writer, &profile, &profile.threads.at[i]));
		busiest = profile.threads.at[i].count > profile.threads.at[busiest].count ? i
											  : busiest;
	}
	text_printf(out, "], \"activeProfileIndex\": %zu}\n", busiest);
	return NULL;
}
