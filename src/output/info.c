/* What an index says of its recording as a whole. */
#include "base/units.h"
#include "index/reader.h"
#include "output/sink.h"

#include <inttypes.h>

enum {
	MOST_PROCESSES_LISTED = 10
};

static void release_report(struct pidx_report **report)
{
	pidx_report_free(*report);
}

static const char *byte_order(const struct pidx_index *index)
{
	return index->summary.big_endian ? "big" : "little";
}

/* The table of the first event that has samples, or an empty one. */
static struct pidx_table first_table(const struct pidx_report *report)
{
	for (size_t i = 0; i < report->table_count; i++)
		if (report->tables[i].row_count)
			return report->tables[i];
	return (struct pidx_table){ 0 };
}

static void put_text(const struct pidx_index *index, struct pidx_table busiest, struct text *out)
{
	const struct index_summary *summary = &index->summary;
	SCOPED_TEXT line = { 0 };

	for (const char *next = index_string(index, summary->header), *end; *next;
	     next = end + (*end != '\0')) {
		end = strchrnul(next, '\n');
		text_escape(out, text_set(&line, "# %.*s", (int)(end - next), next),
			    ESCAPE_TERMINAL);
		text_putc(out, '\n');
	}
	text_puts(out, "\nrecording  : ");
	text_escape(out,
		    text_set(&line, "%s%s", index_string(index, summary->source_path),
			     index_string(index, summary->options)),
		    ESCAPE_TERMINAL);
	text_printf(out,
		    "\nbyte order : %s-endian\nindex      : format %d, %" PRIu64 " bytes, %" PRIu64
		    " stacks\n",
		    byte_order(index), INDEX_FORMAT, index->size, summary->stack_count);
	text_printf(out,
		    "time span  : %" PRIu64 ".%09" PRIu64 " to %" PRIu64 ".%09" PRIu64
		    " (%.6f s)\n",
		    summary->first_time / NS_PER_SECOND, summary->first_time % NS_PER_SECOND,
		    summary->last_time / NS_PER_SECOND, summary->last_time % NS_PER_SECOND,
		    (double)(summary->last_time - summary->first_time) / NS_PER_SECOND);
	text_printf(out,
		    "lost       : %" PRIu64 " records, %" PRIu64 " samples\nthrottled  : %" PRIu64
		    " times\nsamples    : %" PRIu64 "\n",
		    summary->lost_records, summary->lost_samples, summary->throttles,
		    summary->samples);
	for (size_t i = 0; i < index_count(index, ARRAY_EVENTS); i++) {
		const struct index_event *event = &index->tables.events[i];

		text_printf(out, "%12" PRIu64 "  ", event->total.samples);
		text_escape(out, index_string(index, event->name), ESCAPE_TERMINAL);
		text_printf(out, ", period %" PRIu64 "\n", event->total.period);
	}
	text_printf(out, "processes  : %" PRIu64 "\n", summary->processes);
	for (size_t i = 0; i < busiest.row_count; i++) {
		text_printf(out, "%12" PRIu64 "  %d ", busiest.rows[i].weight.samples,
			    busiest.rows[i].pid);
		text_escape(out, busiest.rows[i].comm, ESCAPE_TERMINAL);
		text_putc(out, '\n');
	}
	if (busiest.rows_cut)
		text_printf(out, "%12s  and %zu more: pquery --sort pid,comm\n", "",
			    busiest.rows_cut);
}

static void put_as_json(const struct pidx_index *index, struct pidx_table busiest, struct text *out)
{
	const struct index_summary *summary = &index->summary;

	put_json(out, "{\"recording\": ", index_string(index, summary->source_path));
	put_json(out, ",\n \"hostname\": ", index_string(index, summary->hostname));
	put_json(out, ",\n \"os_release\": ", index_string(index, summary->os_release));
	put_json(out, ",\n \"arch\": ", index_string(index, summary->arch));
	put_json(out, ",\n \"byte_order\": ", byte_order(index));
	text_printf(out,
		    ",\n \"format\": %d, \"samples\": %" PRIu64 ", \"processes\": %" PRIu64
		    ",\n \"first_time_ns\": %" PRIu64 ", \"last_time_ns\": %" PRIu64
		    ",\n \"lost_records\": %" PRIu64 ", \"lost_samples\": %" PRIu64
		    ", \"throttles\": %" PRIu64 ",\n \"events\": [",
		    INDEX_FORMAT, summary->samples, summary->processes, summary->first_time,
		    summary->last_time, summary->lost_records, summary->lost_samples,
		    summary->throttles);
	for (size_t i = 0; i < index_count(index, ARRAY_EVENTS); i++) {
		const struct index_event *event = &index->tables.events[i];

		put_json(out,
			 i ? ", {\"name\": " : "{\"name\": ", index_string(index, event->name));
		text_printf(out, ", \"samples\": %" PRIu64 ", \"period\": %" PRIu64 "}",
			    event->total.samples, event->total.period);
	}
	text_puts(out, "],\n \"busiest\": [");
	for (size_t i = 0; i < busiest.row_count; i++) {
		put_json(out, i ? ", {\"comm\": " : "{\"comm\": ", busiest.rows[i].comm);
		text_printf(out, ", \"pid\": %d, \"samples\": %" PRIu64 "}", busiest.rows[i].pid,
			    busiest.rows[i].weight.samples);
	}
	put_json_lines(out, "],\n \"header\": ", index_string(index, summary->header));
	text_puts(out, "}\n");
}

struct pidx_error *pidx_write_info(struct pidx_index *index, const struct pidx_style *style,
				   FILE *stream)
{
	const struct pidx_query query = { .sort = "pid,comm",
					  .weigh_samples = true,
					  .limit = MOST_PROCESSES_LISTED };
	SCOPED(release_report) struct pidx_report *report = NULL;
	SCOPED_SINK sink = { .stream = stream };

	TRY(pidx_query_run(index, &query, &report));
	(style->format == PIDX_FORMAT_JSON ? put_as_json : put_text)(index, first_table(report),
								     &sink.text);
	return sink_finish(&sink);
}
