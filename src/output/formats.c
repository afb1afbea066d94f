/* Choosing the writer for a view and a format. */
#include "output/choice.h"
#include "output/format_list.h"
#include "output/words.h"

#define DECLARE(NAME, name, spelling) extern const struct format format_##name;
#define PLACE(NAME, name, spelling) [PIDX_FORMAT_##NAME] = &format_##name,

REPORT_FORMATS(DECLARE)
EXPORT_FORMATS(DECLARE)

static const struct format *const formats[] = { REPORT_FORMATS(PLACE) EXPORT_FORMATS(PLACE) };

static enum shape shape_of(enum pidx_view view)
{
	switch (view) {
	case PIDX_VIEW_SAMPLES:
		return SHAPE_SAMPLES;
	case PIDX_VIEW_FOLDED:
		return SHAPE_FOLDED;
	case PIDX_VIEW_FLAMEGRAPH:
		return SHAPE_FLAMEGRAPH;
	case PIDX_VIEW_EXPORT:
		return SHAPE_PROFILE;
	case PIDX_VIEW_LLVM_PROFILE:
		return SHAPE_LLVM_PROFILE;
	case PIDX_VIEW_BOLT_PROFILE:
		return SHAPE_BOLT_PROFILE;
	default:
		return SHAPE_TABLES;
	}
}

static struct pidx_error *check_style(const struct pidx_style *style, enum pidx_view view)
{
	enum shape shape = shape_of(view);
	bool is_text = style->format == PIDX_FORMAT_TEXT;

	if ((size_t)style->format >= COUNT_OF(formats) || !formats[style->format]->write[shape])
		return error_usage("that format is not one of this view's");
	if (style->fields && shape != SHAPE_TABLES &&
	    !(formats[style->format]->list_fields &&
	      (shape == SHAPE_SAMPLES || shape == SHAPE_PROFILE)))
		return error_usage("-F goes with tables, --samples and --export pprof");
	if (style->separator && (shape != SHAPE_TABLES || view == PIDX_VIEW_TIMELINE || !is_text))
		return error_usage("-t goes with tables as text, but not with a timeline");
	if (style->separator && !*style->separator)
		return error_usage("-t needs a separator that is not empty");
	if ((style->header || style->nanoseconds) && !is_text)
		return error_usage("--header and --ns go with text");
	if (style->nanoseconds && shape != SHAPE_SAMPLES && shape != SHAPE_TABLES)
		return error_usage("--ns goes with --samples and tables");
	if (style->no_stacks && (shape != SHAPE_SAMPLES || !is_text))
		return error_usage("--hide-call-graph goes with --samples as text");
	if (style->header && shape != SHAPE_SAMPLES && shape != SHAPE_TABLES)
		return error_usage("--header goes with --samples and tables");
	return NULL;
}

static struct pidx_error *ask_for_fields(const struct pidx_style *style, struct pidx_query *query,
					 char **memory)
{
	SCOPED_TEXT needed = { 0 }, optional = { 0 };

	TRY(formats[style->format]->list_fields(style, &needed, &optional));
	if (query->rows == PIDX_ROWS_BRANCHES && query->view == PIDX_VIEW_SAMPLES && !style->fields)
		words_add(&optional, bytes_of("*"));
	if (query->rows == PIDX_ROWS_SYSCALLS && query->view == PIDX_VIEW_SAMPLES && !style->fields)
		words_add(&optional, bytes_of("syscall,ret,errno"));
	if ((query->rows == PIDX_ROWS_WALL || query->rows == PIDX_ROWS_OFF_CPU) &&
	    query->view == PIDX_VIEW_SAMPLES && style->format == PIDX_FORMAT_TEXT && !style->fields)
		words_add(&optional, bytes_of("state,waker"));
	size_t split = needed.size + 1;

	text_putc(&needed, '\0');
	text_puts(&needed, text_string(&optional));
	TRY(text_check(optional.failed ? &optional : &needed));
	query->fields = split > 1 ? text_string(&needed) : NULL;
	query->optional_fields = optional.size ? text_string(&needed) + split : NULL;
	*memory = needed.bytes;
	needed = (struct text){ 0 };
	return NULL;
}

struct pidx_error *pidx_style_prepare(const struct pidx_style *style, struct pidx_query *query,
				      char **memory)
{
	if (query->view == PIDX_VIEW_EXPORT && style->format == PIDX_FORMAT_LLVM_PROFGEN)
		query->view = PIDX_VIEW_LLVM_PROFILE;
	if (query->view == PIDX_VIEW_EXPORT && style->format == PIDX_FORMAT_BOLT)
		query->view = PIDX_VIEW_BOLT_PROFILE;
	enum shape shape = shape_of(query->view);

	*memory = NULL;
	TRY(check_style(style, query->view));
	query->exact_names |= style->for_explorer;
	query->keeps_narrow = shape == SHAPE_FLAMEGRAPH && style->format == PIDX_FORMAT_TEXT &&
			      query->diff_by != PIDX_DIFF_BY_SHARE;
	if (shape == SHAPE_TABLES && style->fields)
		return choice_add_keys(style->fields, query, memory);
	if ((shape == SHAPE_SAMPLES || shape == SHAPE_PROFILE) &&
	    formats[style->format]->list_fields)
		return ask_for_fields(style, query, memory);
	if (query->rows != PIDX_ROWS_SAMPLES && formats[style->format]->row_fields)
		query->optional_fields = formats[style->format]->row_fields;
	return NULL;
}

static void writer_deinit(struct writer *writer)
{
	sink_deinit(&writer->sink);
	names_deinit(&writer->names);
	text_deinit(&writer->cell);
}

struct pidx_error *pidx_write_report(struct pidx_report *report, const struct pidx_style *style,
				     FILE *stream)
{
	SCOPED(writer_deinit)
	struct writer writer = { .report = report, .style = style, .sink.stream = stream };

	TRY(check_style(style, report->view));
	writer.format = formats[style->format];
	TRY(writer.format->write[shape_of(report->view)](&writer));
	TRY(names_check(&writer.names));
	return sink_finish(&writer.sink);
}
