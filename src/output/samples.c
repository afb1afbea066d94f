/* Each sample: as `perf script` prints it, or as a record for a database. */
#include "query/samples.h"
#include "base/units.h"
#include "output/spool.h"

#include <time.h>

enum {
	BATCH = 256
};

struct lister {
	struct sample_reader reader;
	struct writer *writer;
	struct text scratch;
	size_t event_width;
	bool is_first;	 /* its batch */
	uint64_t second; /* that `date` is for */
	char date[32];
};

struct listing {
	struct pidx_report *report;
	bool begun;
	struct lister workers[PARALLEL_MAX];
};

static void listing_deinit(struct listing *listing)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		text_deinit(&listing->workers[i].scratch);
		sample_reader_deinit(&listing->workers[i].reader);
	}
}

static struct pidx_label label_at(const struct pidx_report *report,
				  const struct pidx_sample *sample, size_t depth)
{
	uint32_t label = sample->labels[depth];

	return label < report->label_count
		       ? pidx_report_label(report, label)
		       : (struct pidx_label){
				 .has_address = true,
				 .address = sample->unmapped[label - report->label_count]
			 };
}

static inline void put_frame(struct writer *writer, const struct pidx_sample *sample, size_t depth,
			     struct text *out)
{
	if (sample->labels[depth] < writer->report->label_count)
		names_put(&writer->names, sample->labels[depth], out);
	else
		text_puts(out, label_text(label_at(writer->report, sample, depth),
					  writer->names.form, &writer->names.raw));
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
	if (sample->cpu >= 0) {
		text_puts(out, sample->cpu < 10 ? " [00" : sample->cpu < 100 ? " [0" : " [");
		put_signed(out, sample->cpu, 0);
		text_putc(out, ']');
	}
	text_putc(out, ' ');
	put_seconds(out, sample->time, 6, 12);
	text_puts(out, ": ");
	put_number(out, sample->period, 10);
	text_putc(out, ' ');
	put_padded(out, sample->event, lister->event_width);
	text_puts(out, ": ");
	if (!sample->has_stack) {
		struct pidx_label real = label_at(writer->report, sample, 0);

		real.file_offset = sample->address;
		text_putc(out, ' ');
		text_escape(out, label_text(real, NAME_AS_SCRIPT, &lister->scratch),
			    ESCAPE_TERMINAL);
	}
	for (size_t i = sample->has_stack ? sample->depth : 0; i--;) {
		text_append(out, "\n\t", 2);
		put_frame(writer, sample, i, out);
	}
	text_puts(out, sample->has_stack ? "\n\n" : "\n");
}

static void put_wall_time(struct lister *lister, uint64_t nanoseconds)
{
	struct text *out = &lister->writer->sink.text;
	struct tm parts;

	if ((nanoseconds / NS_PER_SECOND != lister->second || !lister->date[0]) &&
	    gmtime_r(&(time_t){ (time_t)(nanoseconds / NS_PER_SECOND) }, &parts))
		strftime(lister->date, sizeof(lister->date), "%FT%H:%M:", &parts);
	lister->second = nanoseconds / NS_PER_SECOND;
	text_puts(out, lister->date);
	text_append(out, "0", nanoseconds / NS_PER_SECOND % 60 < 10);
	put_seconds(out, nanoseconds % (60ULL * NS_PER_SECOND), 9, 0);
	text_putc(out, 'Z');
}

static struct pidx_label sampled_function(const struct pidx_report *report,
					  const struct pidx_sample *sample)
{
	struct pidx_label label = pidx_report_label(report, sample->function);
	label.name = label.name ? label.name : "[unknown]";
	label.binary = label.binary ? label.binary : "[unknown]";
	return label;
}

static inline void put_stack(struct writer *writer, const struct pidx_sample *sample,
			     const char *separator, struct text *out)
{
	size_t length = strlen(separator);

	for (size_t i = 0; i < sample->depth; i++) {
		if (i)
			text_append(out, separator, length);
		put_frame(writer, sample, i, out);
	}
}

static const char *const columns[] = { "host", "wall_time", "wall_time_ns", "time_ns", "event",
				       "comm", "pid",	    "tid",	    "cpu",     "period",
				       "addr", "dso",	    "symbol",	    "stack" };

/* What comes before the next value of a record. */
static inline struct text *begin_column(const struct lister *lister, size_t *column)
{
	struct text *out = &lister->writer->sink.text;

	if (lister->writer->style->format == PIDX_FORMAT_JSON) {
		text_puts(out, *column ? ", \"" : "{\"");
		text_puts(out, columns[*column]);
		text_puts(out, "\": ");
	} else if (*column) {
		text_putc(out, delimiter(lister->writer));
	}
	++*column;
	return out;
}

static void put_name(struct lister *lister, size_t *column, const char *raw)
{
	struct text *out = begin_column(lister, column);

	if (lister->writer->style->format == PIDX_FORMAT_JSON) {
		put_json(out, "", raw);
		return;
	}
	lister->scratch.size = 0;
	text_escape(&lister->scratch, raw, ESCAPE_TERMINAL);
	put_field(lister->writer, bytes_in_text(&lister->scratch));
}

/* What is not known is null, or an empty cell. */
static void put_times(struct lister *lister, size_t *column, const struct pidx_sample *sample)
{
	bool json = lister->writer->style->format == PIDX_FORMAT_JSON;
	const char *unknown = json ? "null" : "";
	struct text *out = begin_column(lister, column);

	if (sample->wall_time) {
		text_append(out, "\"", json);
		put_wall_time(lister, sample->wall_time);
		text_append(out, "\"", json);
		put_number(begin_column(lister, column), sample->wall_time, 0);
	} else {
		text_puts(out, unknown);
		text_puts(begin_column(lister, column), unknown);
	}
	begin_column(lister, column);
	if (sample->time < PIDX_NO_TIME)
		put_number(out, sample->time, 0);
	else
		text_puts(out, unknown);
}

static void put_record(struct lister *lister, const struct pidx_sample *sample)
{
	struct writer *writer = lister->writer;
	struct pidx_label leaf = sampled_function(writer->report, sample);
	bool json = writer->style->format == PIDX_FORMAT_JSON;
	struct text *out = &writer->sink.text;
	size_t column = 0;

	text_puts(out, !json ? "" : lister->is_first ? "\n " : ",\n ");
	put_name(lister, &column, sample->host);
	put_times(lister, &column, sample);
	put_name(lister, &column, sample->event);
	put_name(lister, &column, sample->comm);
	put_signed(begin_column(lister, &column), sample->pid, 0);
	put_signed(begin_column(lister, &column), sample->tid, 0);
	put_signed(begin_column(lister, &column), sample->cpu, 0);
	put_number(begin_column(lister, &column), sample->period, 0);
	text_puts(begin_column(lister, &column), json ? "\"0x" : "0x");
	put_hex(out, sample->address, 16, '0');
	text_append(out, "\"", json);
	put_name(lister, &column, leaf.binary);
	put_name(lister, &column, leaf.name);
	begin_column(lister, &column);
	if (json) {
		text_puts(out, "[\"");
		put_stack(writer, sample, "\", \"", out);
	} else {
		lister->scratch.size = 0;
		put_stack(writer, sample, ";", &lister->scratch);
		put_field(writer, bytes_in_text(&lister->scratch));
	}
	text_puts(out, json ? "\"]}" : "\n");
}

static struct pidx_error *take_batch(void *context, unsigned worker, bool *done)
{
	struct listing *listing = context;
	struct lister *lister = &listing->workers[worker];

	TRY(samples_take(listing->report, &lister->reader, BATCH));
	*done = !lister->reader.rows.count;
	lister->is_first = !listing->begun;
	listing->begun = true;
	return NULL;
}

static struct pidx_error *put_batch(void *context, unsigned worker, struct writer *own)
{
	struct lister *lister = &((struct listing *)context)->workers[worker];

	lister->writer = own;
	for (size_t i = 0; i < own->report->table_count; i++)
		if (strlen(own->report->tables[i].event) > lister->event_width)
			lister->event_width = strlen(own->report->tables[i].event);
	for (size_t i = 0; i < lister->reader.rows.count; i++, lister->is_first = false) {
		TRY(samples_spell(own->report, &lister->reader, i));
		(own->style->format == PIDX_FORMAT_TEXT ? put_as_script : put_record)(
			lister, &lister->reader.sample);
	}
	return text_check(&lister->scratch);
}

struct pidx_error *write_samples(struct writer *writer)
{
	SCOPED(listing_deinit) struct listing listing = { .report = writer->report };
	enum pidx_format format = writer->style->format;
	struct text *out = &writer->sink.text;

	for (size_t i = 0; format > PIDX_FORMAT_JSON && i < COUNT_OF(columns); i++)
		text_printf(out, "%s%c", columns[i],
			    i + 1 < COUNT_OF(columns) ? delimiter(writer) : '\n');
	text_puts(out, format == PIDX_FORMAT_JSON ? "{\"samples\": [" : "");
	TRY(spool(writer, (struct spool_steps){ take_batch, put_batch }, &listing));
	text_puts(out, format == PIDX_FORMAT_JSON ? "]}\n" : "");
	return NULL;
}
