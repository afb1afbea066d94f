#include "explore/ask.h"

#include "options/take.h"

/* No answer is larger than a screen can show. */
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

static struct pidx_error *fit_to_screen(struct request *request)
{
	struct pidx_query *query = &request->query;

	if (query->view == PIDX_VIEW_FLAMEGRAPH) {
		query->keeps_narrow = false;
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

struct pidx_error *explore_ask(const struct explore_source *source, const vec_parameter *parameters,
			       struct answer *answer)
{
	struct request *request = &answer->request;

	request->user = FOR_HTTP;
	request->query.source_dirs = source->source_dirs;
	request->query.jobs = source->jobs;
	vec_each(parameter, parameters)
		TRY(take_parameter(request, *parameter));
	TRY(request_finish(request));
	TRY(pidx_style_prepare(&request->style, &request->query, &answer->style_memory));
	TRY(fit_to_screen(request));
	struct pidx_index *index = request->compares ? source->compared : source->index;

	if (!index)
		return error_usage(
			"there is nothing to compare with; start pview with --diff BASE");
	return pidx_query_run(index, &request->query, &answer->report);
}

void answer_deinit(struct answer *answer)
{
	pidx_report_free(answer->report);
	free(answer->style_memory);
	request_deinit(&answer->request);
}

static void put_option(const char *name, const char *between, const char *value, struct text *out)
{
	text_printf(out, " --%s%s", name, value ? between : "");
	if (value)
		text_shell_word(out, value);
}

void explore_command(const struct explore_source *source, const vec_parameter *parameters,
		     struct text *out)
{
	text_puts(out, "pquery -i ");
	text_shell_word(out, source->path);
	vec_each(parameter, parameters) {
		const struct option_entry *entry = option_find(FOR_PQUERY, parameter->name);

		if (!entry)
			continue;
		put_option(parameter->name, entry->form == VALUE_REQUIRED ? " " : "=",
			   strcmp(parameter->name, "diff") == 0 ? source->base_path
								: parameter->value,
			   out);
		if (entry->traits && entry->view == PIDX_VIEW_ANNOTATE && source->source_dirs)
			put_option("source-dir", " ", source->source_dirs, out);
		if (entry->traits & VIEW_MAKES_FILE)
			text_puts(out, " -o flame.svg");
	}
}
