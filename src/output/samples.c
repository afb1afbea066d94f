/* Each sample: as `perf script` prints it, or as a record for a database. */
#include "output/formats.h"

#include "base/units.h"

#include <inttypes.h>
#include <time.h>

struct lister {
	struct writer *writer;
	struct text scratch;
	size_t event_width;
	uint64_t second; /* that `date` is for */
	char date[32];
};

static void lister_deinit(struct lister *lister)
{
	lister->writer->sink.text.failed |= lister->scratch.failed;
	text_deinit(&lister->scratch);
}

static void put_signed(struct text *out, int32_t number, size_t width)
{
	if (number < 0)
		text_printf(out, "%*d", (int)width, number);
	else
		put_number(out, (uint64_t)number, width);
}

static void put_padded(struct text *out, const char *raw, size_t width)
{
	size_t length = strlen(raw);

	text_spaces(out, width > length ? width - length : 0);
	text_escape(out, raw, ESCAPE_TERMINAL);
}

static void put_as_script(struct lister *lister, const struct pidx_sample *sample)
{
	struct writer *writer = lister->writer;
	struct text *out = &writer->sink.text;

	put_padded(out, sample->comm, sample->has_stack ? 0 : 16);
	text_putc(out, ' ');
	put_signed(out, sample->tid, 5);
	if (sample->cpu >= 0)
		text_printf(out, " [%03d]", sample->cpu);
	text_putc(out, ' ');
	put_seconds(out, sample->time, 6, 12);
	text_puts(out, ": ");
	put_number(out, sample->period, 10);
	text_putc(out, ' ');
	put_padded(out, sample->event, lister->event_width);
	text_puts(out, ": ");
	if (!sample->has_stack) {
		struct pidx_label real =
			pidx_report_label(writer->report, sample->labels[sample->depth - 1]);

		real.file_offset = sample->address;
		text_putc(out, ' ');
		text_escape(out, label_text(real, NAME_AS_SCRIPT, &lister->scratch),
			    ESCAPE_TERMINAL);
	}
	for (size_t i = 0; sample->has_stack && i < sample->depth; i++) {
		text_append(out, "\n\t", 2);
		names_put(&writer->names, sample->labels[i], out);
	}
	text_puts(out, sample->has_stack ? "\n\n" : "\n");
}

static const char *wall_time(struct lister *lister, uint64_t nanoseconds)
{
	struct tm parts;

	if ((nanoseconds / NS_PER_SECOND != lister->second || !lister->date[0]) &&
	    gmtime_r(&(time_t){ (time_t)(nanoseconds / NS_PER_SECOND) }, &parts))
		strftime(lister->date, sizeof(lister->date), "%FT%T", &parts);
	lister->second = nanoseconds / NS_PER_SECOND;
	return text_set(&lister->scratch, "%s.%09" PRIu64 "Z", lister->date,
			nanoseconds % NS_PER_SECOND);
}

/* A table charges the real function, so that is the sample's symbol. */
static struct pidx_label real_leaf(const struct pidx_report *report,
				   const struct pidx_sample *sample)
{
	struct pidx_label label = pidx_report_label(report, sample->labels[0]);

	for (size_t i = 1; label.inlined && i < sample->depth; i++)
		label = pidx_report_label(report, sample->labels[i]);
	label.name = label.name ? label.name : "[unknown]";
	label.binary = label.binary ? label.binary : "[unknown]";
	return label;
}

static void put_stack(struct writer *writer, const struct pidx_sample *sample,
		      const char *separator, struct text *out)
{
	size_t length = strlen(separator);

	for (size_t i = sample->depth; i--;) {
		names_put(&writer->names, sample->labels[i], out);
		text_append(out, separator, i ? length : 0);
	}
}

static void put_as_json(struct lister *lister, const struct pidx_sample *sample, bool first)
{
	struct pidx_label leaf = real_leaf(lister->writer->report, sample);
	struct text *out = &lister->writer->sink.text;

	put_json(out, first ? "\n {\"host\": " : ",\n {\"host\": ", sample->host);
	put_json(out, ", \"wall_time\": ", wall_time(lister, sample->wall_time));
	text_printf(out, ", \"wall_time_ns\": %" PRIu64 ", \"time_ns\": %" PRIu64,
		    sample->wall_time, sample->time);
	put_json(out, ", \"event\": ", sample->event);
	put_json(out, ", \"comm\": ", sample->comm);
	text_printf(out,
		    ", \"pid\": %d, \"tid\": %d, \"cpu\": %d, \"period\": %" PRIu64
		    ", \"addr\": \"0x%016" PRIx64 "\"",
		    sample->pid, sample->tid, sample->cpu, sample->period, sample->address);
	put_json(out, ", \"dso\": ", leaf.binary);
	put_json(out, ", \"symbol\": ", leaf.name);
	text_puts(out, ", \"stack\": [\"");
	put_stack(lister->writer, sample, "\", \"", out);
	text_puts(out, "\"]}");
}

static void put_as_fields(struct lister *lister, const struct pidx_sample *sample)
{
	struct writer *writer = lister->writer;
	struct pidx_label leaf = real_leaf(writer->report, sample);
	struct text *out = &writer->sink.text;
	char d = delimiter(writer);

	put_raw_field(writer, sample->host);
	text_printf(out, "%s%c%" PRIu64 "%c%" PRIu64 "%c", wall_time(lister, sample->wall_time), d,
		    sample->wall_time, d, sample->time, d);
	put_raw_field(writer, sample->event);
	put_raw_field(writer, sample->comm);
	text_printf(out, "%d%c%d%c%d%c%" PRIu64 "%c0x%016" PRIx64 "%c", sample->pid, d, sample->tid,
		    d, sample->cpu, d, sample->period, d, sample->address, d);
	put_raw_field(writer, leaf.binary);
	put_raw_field(writer, leaf.name);
	lister->scratch.size = 0;
	put_stack(writer, sample, ";", &lister->scratch);
	put_field(writer, bytes_in_text(&lister->scratch));
	text_putc(out, '\n');
}

struct pidx_error *write_samples(struct writer *writer)
{
	static const char *const columns[] = { "host",	"wall_time", "wall_time_ns", "time_ns",
					       "event", "comm",	     "pid",	     "tid",
					       "cpu",	"period",    "addr",	     "dso",
					       "symbol" };
	SCOPED(lister_deinit) struct lister lister = { .writer = writer };
	enum pidx_format format = writer->style->format;
	const struct pidx_sample *sample;

	for (size_t i = 0; i < writer->report->table_count; i++)
		if (strlen(writer->report->tables[i].event) > lister.event_width)
			lister.event_width = strlen(writer->report->tables[i].event);
	for (size_t i = 0; format > PIDX_FORMAT_JSON && i < COUNT_OF(columns); i++)
		put_raw_field(writer, columns[i]);
	text_puts(&writer->sink.text, format > PIDX_FORMAT_JSON	   ? "stack\n"
				      : format == PIDX_FORMAT_JSON ? "{\"samples\": ["
								   : "");
	for (bool first = true; sink_drain(&writer->sink); first = false) {
		TRY(pidx_report_next_sample(writer->report, &sample));
		if (!sample)
			break;
		if (format == PIDX_FORMAT_TEXT)
			put_as_script(&lister, sample);
		else if (format == PIDX_FORMAT_JSON)
			put_as_json(&lister, sample, first);
		else
			put_as_fields(&lister, sample);
	}
	text_puts(&writer->sink.text, format == PIDX_FORMAT_JSON ? "]}\n" : "");
	return NULL;
}
