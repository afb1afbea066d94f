/* What an index says of its recording as a whole. */
#include "base/units.h"
#include "output/json.h"
#include "output/sink.h"

#include <inttypes.h>
#include <pidx/about.h>

enum {
	MOST_PROCESSES_LISTED = 10
};

static void release_report(struct pidx_report **report)
{
	pidx_report_free(*report);
}

static const char *byte_order(const struct pidx_info *info)
{
	return info->big_endian ? "big" : "little";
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
	struct pidx_info info = pidx_index_info(index);

	put_lines(out, "# ", info.header);
	text_puts(out, "\nrecording  : ");
	text_escape(out, info.recording, ESCAPE_TERMINAL);
	text_escape(out, info.options, ESCAPE_TERMINAL);
	text_printf(out,
		    "\nbyte order : %s-endian\nindex      : format %u, %" PRIu64 " bytes, %" PRIu64
		    " stacks\n",
		    byte_order(&info), info.format, info.index_bytes, info.stacks);
	text_printf(out,
		    "time span  : %" PRIu64 ".%09" PRIu64 " to %" PRIu64 ".%09" PRIu64
		    " (%.6f s)\n",
		    info.first_time / NS_PER_SECOND, info.first_time % NS_PER_SECOND,
		    info.last_time / NS_PER_SECOND, info.last_time % NS_PER_SECOND,
		    (double)(info.last_time - info.first_time) / NS_PER_SECOND);
	text_printf(out,
		    "lost       : %" PRIu64 " records, %" PRIu64 " samples\nthrottled  : %" PRIu64
		    " times\nsamples    : %" PRIu64 "\n",
		    info.lost_records, info.lost_samples, info.throttles, info.samples);
	for (size_t i = 0; i < info.event_count; i++) {
		struct pidx_event event = pidx_index_event(index, i);

		text_printf(out, "%12" PRIu64 "  ", event.total.samples);
		text_escape(out, event.name, ESCAPE_TERMINAL);
		text_printf(out, ", period %" PRIu64 "\n", event.total.period);
	}
	text_printf(out, "processes  : %" PRIu64 "\n", info.processes);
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

static void put_events(const struct pidx_index *index, size_t count, struct json *json)
{
	json_array(json, "events");
	for (size_t i = 0; i < count; i++) {
		struct pidx_event event = pidx_index_event(index, i);

		json_object(json, NULL);
		json_string(json, "name", event.name);
		json_number(json, "samples", event.total.samples);
		json_number(json, "period", event.total.period);
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_busiest(struct pidx_table busiest, struct json *json)
{
	json_array(json, "busiest");
	for (size_t i = 0; i < busiest.row_count; i++) {
		json_object(json, NULL);
		json_string(json, "comm", busiest.rows[i].comm);
		json_signed(json, "pid", busiest.rows[i].pid);
		json_number(json, "samples", busiest.rows[i].weight.samples);
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_json(const struct pidx_index *index, struct pidx_table busiest, struct json *json)
{
	struct pidx_info info = pidx_index_info(index);
	const char *const strings[][2] = { { "recording", info.recording },
					   { "hostname", info.hostname },
					   { "os_release", info.os_release },
					   { "arch", info.arch },
					   { "byte_order", byte_order(&info) } };

	json_object(json, NULL);
	for (size_t i = 0; i < COUNT_OF(strings); i++) {
		json_string(json, strings[i][0], strings[i][1]);
		json_line(json, 1);
	}
	json_number(json, "format", info.format);
	json_number(json, "samples", info.samples);
	json_number(json, "processes", info.processes);
	json_line(json, 1);
	json_number(json, "first_time_ns", info.first_time);
	json_number(json, "last_time_ns", info.last_time);
	json_line(json, 1);
	json_number(json, "lost_records", info.lost_records);
	json_number(json, "lost_samples", info.lost_samples);
	json_number(json, "throttles", info.throttles);
	json_line(json, 1);
	put_events(index, info.event_count, json);
	json_line(json, 1);
	put_busiest(busiest, json);
	json_line(json, 1);
	json_lines(json, "header", info.header);
	json_finish(json);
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
	if (style->format == PIDX_FORMAT_JSON)
		put_json(index, first_table(report), &(struct json){ .out = &sink.text });
	else
		put_text(index, first_table(report), &sink.text);
	return sink_finish(&sink);
}
