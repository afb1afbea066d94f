/* Choosing the writer for a view and a format. */
#include "output/formats.h"

static void writer_deinit(struct writer *writer)
{
	sink_deinit(&writer->sink);
	names_deinit(&writer->names);
}

static struct pidx_error *init_names(struct writer *writer)
{
	const struct pidx_report *report = writer->report;
	enum pidx_format format = writer->style->format;
	enum name_form form = report->view >= PIDX_VIEW_SAMPLES ? NAME_PLAIN : NAME_IN_TREE;
	enum escape escape = ESCAPE_FOLDED;

	if (report->view == PIDX_VIEW_SAMPLES && format == PIDX_FORMAT_TEXT)
		form = NAME_AS_SCRIPT;
	if (report->view == PIDX_VIEW_FLAMEGRAPH)
		escape = format == PIDX_FORMAT_JSON ? ESCAPE_FOLDED : ESCAPE_XML;
	else if (format == PIDX_FORMAT_JSON || format > PIDX_FORMAT_TSV)
		escape = ESCAPE_JSON;
	else if (format == PIDX_FORMAT_TEXT && report->view != PIDX_VIEW_FOLDED &&
		 report->graph_mode != PIDX_GRAPH_FOLDED)
		escape = ESCAPE_TERMINAL;
	return names_init(&writer->names, report, form, escape);
}

static struct pidx_error *write_view(struct writer *writer)
{
	enum pidx_format format = writer->style->format;

	switch (writer->report->view) {
	case PIDX_VIEW_FOLDED:
		return write_folded(writer);
	case PIDX_VIEW_SAMPLES:
		return write_samples(writer);
	case PIDX_VIEW_FLAMEGRAPH:
		return (format == PIDX_FORMAT_JSON ? write_flame_json : write_flame_svg)(writer);
	case PIDX_VIEW_EXPORT:
		return (format == PIDX_FORMAT_PPROF	? write_pprof
			: format == PIDX_FORMAT_FIREFOX ? write_firefox
							: write_speedscope)(writer);
	default:
		if (format <= PIDX_FORMAT_JSON)
			return (format == PIDX_FORMAT_TEXT ? write_text_tables
							   : write_json_tables)(writer);
		write_delimited_tables(writer);
		return NULL;
	}
}

struct pidx_error *pidx_write_report(struct pidx_report *report, const struct pidx_style *style,
				     FILE *stream)
{
	SCOPED(writer_deinit)
	struct writer writer = { .report = report, .style = style, .sink.stream = stream };

	if ((report->view == PIDX_VIEW_EXPORT) != (style->format > PIDX_FORMAT_TSV))
		return error_usage("that format is not one of this view's");
	TRY(init_names(&writer));
	TRY(write_view(&writer));
	TRY(names_check(&writer.names));
	return sink_finish(&writer.sink);
}
