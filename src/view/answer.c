#include "view/answer.h"

#include "base/parse.h"
#include "output/sink.h"

/* No answer is larger than a page can show. */
enum {
	MOST_ROWS = 5000,
	MOST_SERIES = 100,
	MOST_BUCKETS = 5000,
	QUICK_SAMPLES = 1000000 /* whose flame graph comes at once, however varied they are */
};
#define NARROWEST_PERCENT 0.01

struct parameters {
	parameter_finder *find;
	void *request;
};

static const char *given(const struct parameters *parameters, const char *name)
{
	return parameters->find(parameters->request, name);
}

static bool says(const struct parameters *parameters, const char *name, const char *value)
{
	const char *text = given(parameters, name);

	return text && strcmp(text, value) == 0;
}

/* `most` if it is not given. */
static struct pidx_error *read_count(const struct parameters *parameters, const char *name,
				     size_t most, size_t *out)
{
	const char *text = given(parameters, name);
	uint64_t number = most;

	if (text && (!parse_decimal(bytes_of(text), &number) || !number || number > most))
		return error_usage("%s must be a number from 1 to %zu", name, most);
	*out = (size_t)number;
	return NULL;
}

static struct pidx_error *read_view(const struct parameters *parameters, struct pidx_query *query)
{
	static const char *const functions[] = { [PIDX_VIEW_CALLERS] = "callers",
						 [PIDX_VIEW_CALLEES] = "callees",
						 [PIDX_VIEW_ANNOTATE] = "annotate" };
	const char *percent = given(parameters, "percent-limit");

	if (percent && !parse_percent(bytes_of(percent), &query->percent_limit))
		return error_usage("percent-limit must be a number from 0 to 100");
	if (given(parameters, "flamegraph")) {
		query->view = PIDX_VIEW_FLAMEGRAPH;
		query->estimate_above = given(parameters, "estimate") ? QUICK_SAMPLES : 0;
		query->percent_limit = query->percent_limit > NARROWEST_PERCENT
					       ? query->percent_limit
					       : NARROWEST_PERCENT;
		return NULL;
	}
	if (given(parameters, "timeline")) {
		query->view = PIDX_VIEW_TIMELINE;
		if (says(parameters, "timeline", "function"))
			query->sort = "symbol";
		TRY(read_count(parameters, "buckets", MOST_BUCKETS, &query->buckets));
		return read_count(parameters, "limit", MOST_SERIES, &query->limit);
	}
	for (enum pidx_view view = 0; view < COUNT_OF(functions); view++) {
		if (!functions[view] || !given(parameters, functions[view]))
			continue;
		query->view = view;
		query->function = given(parameters, functions[view]);
		query->callgraph = view == PIDX_VIEW_ANNOTATE ? NULL : "none";
	}
	return read_count(parameters, "limit", MOST_ROWS, &query->limit);
}

static struct pidx_error *answer_query(const struct view_source *source,
				       const struct parameters *parameters,
				       const struct pidx_style *style, FILE *out)
{
	struct pidx_query query = {
		.filters = { [PIDX_FILTER_EVENT] = given(parameters, "event"),
			     [PIDX_FILTER_COMM] = given(parameters, "comm"),
			     [PIDX_FILTER_PID] = given(parameters, "pid"),
			     [PIDX_FILTER_TID] = given(parameters, "tid"),
			     [PIDX_FILTER_TIME] = given(parameters, "time"),
			     [PIDX_FILTER_FOCUS] = given(parameters, "focus") },
		.sort = given(parameters, "sort"),
		.zoom = given(parameters, "zoom"),
		.time_quantum = given(parameters, "time-quantum"),
		.source_dirs = source->source_dirs,
		.merge = says(parameters, "merge-recursive", "indirect") ? PIDX_MERGE_INDIRECT
			 : given(parameters, "merge-recursive")		 ? PIDX_MERGE_DIRECT
									 : PIDX_MERGE_NONE,
		.inlining = given(parameters, "inline")	     ? PIDX_INLINE_EVERYWHERE
			    : given(parameters, "no-inline") ? PIDX_INLINE_NOWHERE
							     : PIDX_INLINE_IN_STACKS,
		.children = given(parameters, "children"),
		.inverted = given(parameters, "inverted"),
		.jobs = source->jobs,
	};
	struct pidx_index *index = given(parameters, "diff") ? source->compared : source->index;
	struct pidx_report *report;

	if (!index)
		return error_usage(
			"there is nothing to compare with; start pview with --diff BASE");
	TRY(read_view(parameters, &query));
	TRY(pidx_query_run(index, &query, &report));
	struct pidx_error *error = pidx_write_report(report, style, out);

	pidx_report_free(report);
	return error;
}

static struct pidx_error *answer_session(const struct view_source *source, FILE *out)
{
	SCOPED_SINK sink = { .stream = out };

	put_json(&sink.text, "{\"input\": ", source->path);
	if (source->compared)
		put_json(&sink.text, ", \"base\": ", source->base_path);
	text_puts(&sink.text, "}\n");
	return sink_finish(&sink);
}

struct pidx_error *view_answer(const struct view_source *source, const char *what,
			       parameter_finder *find, void *request, FILE *out)
{
	const struct pidx_style style = { .format = PIDX_FORMAT_JSON };

	if (strcmp(what, "query") == 0)
		return answer_query(source, &(struct parameters){ find, request }, &style, out);
	if (strcmp(what, "session") == 0)
		return answer_session(source, out);
	if (strcmp(what, "info") == 0)
		return pidx_write_info(source->index, &style, out);
	if (strcmp(what, "health") == 0)
		return pidx_write_health(source->index, &style, out);
	return error_usage("there is no such request");
}
