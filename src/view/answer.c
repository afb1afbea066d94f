#include "view/answer.h"

#include "options/take.h"
#include "output/json.h"
#include "output/sink.h"

/* No answer is larger than a page can show. */
enum {
	MOST_ROWS = 5000,
	MOST_SERIES = 100,
	MOST_BUCKETS = 5000,
	QUICK_SAMPLES = 1000000 /* whose flame graph comes at once, however varied they are */
};
#define NARROWEST_PERCENT 0.01

/* An option whose value is optional can be switched on like a flag. To -g, 1 is a threshold. */
static bool is_bare(const struct option_entry *entry, const char *value)
{
	return !*value || strcmp(value, "true") == 0 ||
	       (strcmp(value, "1") == 0 && entry->view != PIDX_VIEW_CALLGRAPH);
}

static struct pidx_error *take_parameter(struct request *request, struct parameter parameter)
{
	const struct option_entry *entry = option_find(FOR_HTTP, parameter.name);
	const char *value = parameter.value ? parameter.value : "";

	if (!entry)
		return error_usage("there is no parameter '%s'", parameter.name);
	if (!option_takes_value(entry) || (entry->form != VALUE_REQUIRED && is_bare(entry, value)))
		value = NULL;
	return request_take(request, entry, value);
}

/* A count that is not given becomes the most that there may be. */
static struct pidx_error *bound_count(const char *name, bool given, size_t most, size_t *count)
{
	if (given && (!*count || *count > most))
		return error_usage("%s must be a number from 1 to %zu", name, most);
	*count = given ? *count : most;
	return NULL;
}

static struct pidx_error *fit_to_page(struct request *request)
{
	struct pidx_query *query = &request->query;

	if (query->view == PIDX_VIEW_FLAMEGRAPH) {
		query->estimate_above = request->estimates ? QUICK_SAMPLES : 0;
		if (query->percent_limit < NARROWEST_PERCENT)
			query->percent_limit = NARROWEST_PERCENT;
	}
	if ((query->view == PIDX_VIEW_CALLERS || query->view == PIDX_VIEW_CALLEES) &&
	    !query->callgraph)
		query->callgraph = "none";
	if (query->view == PIDX_VIEW_TIMELINE) {
		TRY(bound_count("buckets", query->buckets, MOST_BUCKETS, &query->buckets));
		return bound_count("limit", request->has_limit, MOST_SERIES, &query->limit);
	}
	if (request->view->traits & VIEW_HAS_ROWS || query->view == PIDX_VIEW_ANNOTATE)
		return bound_count("limit", request->has_limit, MOST_ROWS, &query->limit);
	return NULL;
}

static struct pidx_error *answer_query(const struct view_source *source,
				       const vec_parameter *parameters,
				       const struct pidx_style *style, FILE *out)
{
	SCOPED(request_deinit)
	struct request request = { .user = FOR_HTTP,
				   .style = *style,
				   .query = { .source_dirs = source->source_dirs,
					      .jobs = source->jobs } };
	SCOPED(release_memory) char *style_memory = NULL;
	struct pidx_report *report;

	vec_each(parameter, parameters)
		TRY(take_parameter(&request, *parameter));
	TRY(request_finish(&request));
	TRY(pidx_style_prepare(&request.style, &request.query, &style_memory));
	TRY(fit_to_page(&request));
	struct pidx_index *index = request.compares ? source->compared : source->index;

	if (!index)
		return error_usage(
			"there is nothing to compare with; start pview with --diff BASE");
	TRY(pidx_query_run(index, &request.query, &report));
	struct pidx_error *error = pidx_write_report(report, &request.style, out);

	pidx_report_free(report);
	return error;
}

static struct pidx_error *answer_session(const struct view_source *source, FILE *out)
{
	SCOPED_SINK sink = { .stream = out };
	struct json json = { .out = &sink.text };

	json_object(&json, NULL);
	json_string(&json, "input", source->path);
	if (source->compared)
		json_string(&json, "base", source->base_path);
	json_finish(&json);
	return sink_finish(&sink);
}

struct pidx_error *view_answer(const struct view_source *source, const char *what,
			       const vec_parameter *parameters, FILE *out)
{
	const struct pidx_style style = { .format = PIDX_FORMAT_JSON };

	if (strcmp(what, "query") == 0)
		return answer_query(source, parameters, &style, out);
	if (strcmp(what, "session") == 0)
		return answer_session(source, out);
	if (strcmp(what, "info") == 0)
		return pidx_write_info(source->index, &style, out);
	if (strcmp(what, "health") == 0)
		return pidx_write_health(source->index, &style, out);
	return error_usage("there is no such request");
}
