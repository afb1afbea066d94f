#include "query/plan.h"

#include "base/parallel.h"
#include "base/text.h"

#include <linux/perf_event.h>

enum {
	MOST_COPIES = 1000,
	LONGEST_PATTERN = 20000 /* with its repeats written out */
};

const char *const filter_options[PIDX_FILTERS] = { "--event",  "--pid",	  "--tid",    "--comm",
						   "--cpu",    "--time",  "--ip",     "--dso",
						   "--symbol", "--focus", "--ignore", "the mode" };

static const char *const key_names[PIDX_KEYS] = { "comm",    "pid",    "tid",  "cpu",
						  "dso",     "symbol", "addr", "srcline",
						  "srcfile", "time",   "host" };

const char *pidx_key_name(enum pidx_key key)
{
	return key_names[key];
}

static void free_pattern(regex_t *pattern)
{
	if (pattern)
		regfree(pattern);
	free(pattern);
}

void plan_deinit(struct plan *plan)
{
	free_pattern(plan->focus);
	free_pattern(plan->ignore);
	free_pattern(plan->show);
	free_pattern(plan->hide);
	vec_deinit(&plan->pids);
	vec_deinit(&plan->tids);
	vec_deinit(&plan->cpus);
	vec_deinit(&plan->windows);
	vec_deinit(&plan->ips);
}

bool list_holds(const char *list, struct bytes name)
{
	for (const char *item = list; item; item = strchr(item, ','), item += item != NULL) {
		for (int trimmed = 0; trimmed < 2; trimmed++, item += strspn(item, " "))
			if (strncmp(item, (const char *)name.data, name.size) == 0 &&
			    (item[name.size] == ',' || !item[name.size]))
				return true;
	}
	return false;
}

/* FIRST or FIRST-LAST. */
static bool parse_span(struct bytes text, bool (*parse)(struct bytes, uint64_t *),
		       struct span *span)
{
	struct bytes first;

	parse_field(&text, '-', &first);
	if (!parse(first, &span->first))
		return false;
	span->last = span->first;
	return !text.data || (parse(bytes_trim(text), &span->last) && span->last >= span->first);
}

static struct pidx_error *parse_ids(const char *list, spans *out)
{
	struct bytes rest = bytes_of(list);

	for (struct bytes item; parse_field(&rest, ',', &item);) {
		struct span span = { UINT32_MAX, UINT32_MAX }; /* -1: a task on its way out */

		if (!bytes_equal(item, "-1") && !parse_span(item, parse_decimal, &span))
			return error_usage("'%.*s' is not a number or a range",
					   BYTES_ARGUMENTS(item));
		TRY(vec_push(out, span));
	}
	return NULL;
}

static struct pidx_error *parse_ips(struct plan *plan, const char *list)
{
	struct bytes rest = bytes_of(list);

	for (struct bytes item; parse_field(&rest, ',', &item);) {
		const uint8_t *colon = memrchr(item.data, ':', item.size);
		struct ip_range range = { .dso = { item.data,
						   colon ? (size_t)(colon - item.data) : 0 } };
		size_t skipped = colon ? range.dso.size + 1 : 0;

		if (!parse_span((struct bytes){ item.data + skipped, item.size - skipped },
				parse_hex, &range.addresses))
			return error_usage("'%.*s' is not [DSO:]ADDRESS[-ADDRESS], in hexadecimal",
					   BYTES_ARGUMENTS(item));
		TRY(vec_push(&plan->ips, range));
	}
	return NULL;
}

/* regcomp copies what is repeated, and regexec searches for back-references without bound. */
static bool is_too_costly(const char *pattern)
{
	double copies = 1;

	for (const char *next = pattern; *next; next++) {
		if (*next == '\\' && next[1] >= '1' && next[1] <= '9')
			return true;
		if (*next == '\\' && next[1])
			next++;
		else if (*next == '{')
			copies *= 1 +
				  strtod(next + 1 +
						 (next[1 + strspn(next + 1, "0123456789")] == ','
							  ? strcspn(next, ",")
							  : 0),
					 NULL) +
				  strtod(next + 1, NULL);
		else if (*next == '+' && next > pattern && strchr(")+*?}", next[-1]))
			copies *= 2;
	}
	return !(copies <= MOST_COPIES && copies * (double)strlen(pattern) <= LONGEST_PATTERN);
}

const char *pattern_end(const char *list)
{
	for (int depth = 0; *list && (*list != ',' || depth || list[1] == ' '); list++)
		depth += (strchr("([{<", *list) != NULL) - (depth && strchr(")]}>", *list));
	return list;
}

static struct pidx_error *parse_patterns(const char *list, regex_t **out)
{
	SCOPED(release_memory) regex_t *compiled = malloc(sizeof(*compiled));
	SCOPED_TEXT pattern = { 0 };
	char cause[100];

	for (const char *item = list, *end = list; *end; item = end + 1) {
		end = pattern_end(item);
		text_printf(&pattern, "%.*s%s", (int)(end - item), item, *end ? "|" : "");
	}
	TRY(compiled ? text_check(&pattern) : error_no_memory());
	if (is_too_costly(text_string(&pattern)))
		return error_usage("'%.100s' is too long, repeats too much or has a back-reference",
				   list);
	int result = regcomp(compiled, text_string(&pattern), REG_EXTENDED);
	if (result) {
		regerror(result, compiled, cause, sizeof(cause));
		return error_usage("'%s' is not a regular expression: %s", list, cause);
	}
	*out = compiled;
	compiled = NULL;
	return NULL;
}

static struct pidx_error *parse_modes(struct plan *plan, const char *list)
{
	if (list_holds(list, bytes_of("user")))
		plan->modes |= 1 << PERF_RECORD_MISC_USER | 1 << PERF_RECORD_MISC_GUEST_USER;
	if (list_holds(list, bytes_of("kernel")))
		plan->modes |= 1 << PERF_RECORD_MISC_KERNEL | 1 << PERF_RECORD_MISC_GUEST_KERNEL;
	return plan->modes ? NULL : error_usage("'%s' is neither user nor kernel", list);
}

static struct pidx_error *parse_filter(struct plan *plan, enum pidx_filter filter, const char *text)
{
	switch (filter) {
	case PIDX_FILTER_PID:
		return parse_ids(text, &plan->pids);
	case PIDX_FILTER_TID:
		return parse_ids(text, &plan->tids);
	case PIDX_FILTER_CPU:
		return parse_ids(text, &plan->cpus);
	case PIDX_FILTER_TIME:
		return plan_parse_times(plan, text);
	case PIDX_FILTER_IP:
		return parse_ips(plan, text);
	case PIDX_FILTER_FOCUS:
		return parse_patterns(text, &plan->focus);
	case PIDX_FILTER_IGNORE:
		return parse_patterns(text, &plan->ignore);
	case PIDX_FILTER_MODE:
		return parse_modes(plan, text);
	default:
		return NULL;
	}
}

/* As in perf, a word may be cut short: "sym" is "symbol". Returns the first that fits, or -1. */
static int find_word(struct bytes word, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (bytes_equal(word, words[i]))
			return (int)i;
	for (size_t i = 0; word.size && i < count; i++)
		if (strncasecmp(words[i], (const char *)word.data, word.size) == 0)
			return (int)i;
	return -1;
}

static struct pidx_error *parse_keys(struct plan *plan, const char *list)
{
	struct bytes rest = bytes_of(list);

	for (struct bytes item; parse_field(&rest, ',', &item);) {
		int key = bytes_equal(item, "tgid") ? PIDX_KEY_PID
						    : find_word(item, key_names, PIDX_KEYS);

		if (key < 0) {
			SCOPED_TEXT known = { 0 };

			for (size_t i = 0; i < PIDX_KEYS; i++)
				text_printf(&known, " %s", key_names[i]);
			return error_usage("--sort: no key '%.*s'; there are:%s",
					   BYTES_ARGUMENTS(item), text_string(&known));
		}
		if (!plan->has_key[key])
			plan->keys[plan->key_count++] = (enum pidx_key)key;
		plan->has_key[key] = true;
	}
	return NULL;
}

static bool parse_graph_word(struct plan *plan, struct bytes word)
{
	enum {
		FRACTAL,
		GRAPH,
		FLAT,
		FOLDED,
		PERCENT,
		PERIOD,
		COUNT,
		CALLER,
		CALLEE,
		FUNCTION,
		ADDRESS,
		SRCLINE,
		MERGE,
		MERGE_INDIRECT,
		NONE
	};
	static const char *const words[] = { "fractal",
					     "graph",
					     "flat",
					     "folded",
					     "percent",
					     "period",
					     "count",
					     "caller",
					     "callee",
					     "function",
					     "address",
					     "srcline",
					     "merge-recursive",
					     "merge-recursive=indirect",
					     "none" };
	int found = find_word(word, words, COUNT_OF(words));

	if (found >= FRACTAL && found <= FOLDED)
		plan->graph.mode = (enum pidx_graph_mode)found;
	else if (found >= PERCENT && found <= COUNT)
		plan->graph.value = (enum pidx_graph_value)(found - PERCENT);
	else if (found == CALLER || found == CALLEE)
		plan->graph.root_first = found == CALLER;
	else if (found >= FUNCTION && found <= SRCLINE)
		plan->graph.key = (enum graph_key)(found - FUNCTION);
	else if (found == MERGE_INDIRECT || (found == MERGE && !plan->query.merge))
		plan->query.merge = found == MERGE ? PIDX_MERGE_DIRECT : PIDX_MERGE_INDIRECT;
	else if (found == NONE && plan->query.view == PIDX_VIEW_CALLGRAPH)
		plan->query.view = PIDX_VIEW_TABLE;
	else if (found == NONE)
		plan->graph.hidden = true;
	return found >= 0;
}

static struct pidx_error *parse_graph(struct plan *plan, const char *spec)
{
	struct bytes rest = bytes_of(spec);
	unsigned numbers = 0;

	for (struct bytes word; parse_field(&rest, ',', &word);) {
		if (!word.size || parse_graph_word(plan, word))
			continue;
		numbers++;
		if (numbers == 1 ? !parse_percent(word, &plan->graph.threshold)
				 : numbers > 2 || !parse_decimal(word, &plan->graph.print_limit))
			return error_usage(
				"--callgraph: '%.*s' is not a mode, an order, a key, a threshold or a print limit",
				BYTES_ARGUMENTS(word));
	}
	return NULL;
}

/* What each view takes, and how it starts out. */
static const struct {
	const char *option, *keys;
	struct graph_spec graph;
	bool sorts, cuts, draws_trees;
} views[] = {
	[PIDX_VIEW_TABLE] = { "a table", "dso,symbol", .sorts = true, .cuts = true },
	[PIDX_VIEW_CALLGRAPH] = { "--callgraph",
				  "dso,symbol",
				  { .threshold = 0.5 },
				  true,
				  true,
				  true },
	[PIDX_VIEW_TREE] = { "--tree",
			     NULL,
			     { .mode = PIDX_GRAPH_ABSOLUTE, .threshold = 0.5, .root_first = true },
			     true,
			     true,
			     true },
	[PIDX_VIEW_CALLERS] = { "--callers",
				"dso,symbol",
				{ .mode = PIDX_GRAPH_ABSOLUTE, .threshold = 0.5 },
				false,
				true,
				true },
	[PIDX_VIEW_CALLEES] = { "--callees",
				"dso,symbol",
				{ .mode = PIDX_GRAPH_ABSOLUTE, .threshold = 0.5 },
				false,
				true,
				true },
	[PIDX_VIEW_TIMELINE] = { "--timeline", "comm,tid", .sorts = true, .cuts = true },
	[PIDX_VIEW_ANNOTATE] = { "--annotate", "dso,symbol", .cuts = true },
	[PIDX_VIEW_SAMPLES] = { "--samples", .graph.key = BY_SITE },
	[PIDX_VIEW_FOLDED] = { "--folded", .graph.root_first = true },
	/* Narrower than that, a frame is less than a fifth of a pixel. */
	[PIDX_VIEW_FLAMEGRAPH] = { "--flamegraph", .graph = { .mode = PIDX_GRAPH_ABSOLUTE,
							      .threshold = 0.015,
							      .root_first = true } },
	[PIDX_VIEW_EXPORT] = { "--export", .graph.key = BY_SITE },
};

const char *plan_view_option(const struct plan *plan)
{
	return views[plan->query.view].option;
}

static struct pidx_error *check_combination(const struct pidx_query *query)
{
	const char *option = views[query->view].option;

	if (query->sort && !views[query->view].sorts)
		return error_usage("--sort does not go with %s", option);
	if ((query->limit || (query->percent_limit > 0 && query->view != PIDX_VIEW_FLAMEGRAPH)) &&
	    !views[query->view].cuts)
		return error_usage("--limit and --percent-limit cut tables, and do not go with %s",
				   option);
	if (query->callgraph && !views[query->view].draws_trees)
		return error_usage("the SPEC of a call graph does not go with %s", option);
	if (query->inverted && query->view != PIDX_VIEW_FLAMEGRAPH &&
	    query->view != PIDX_VIEW_TREE && query->view != PIDX_VIEW_CALLGRAPH)
		return error_usage("--inverted goes with --callgraph, --flamegraph and --tree");
	if (query->buckets && query->view != PIDX_VIEW_TIMELINE)
		return error_usage("--buckets goes with --timeline");
	if (query->zoom && query->view != PIDX_VIEW_FLAMEGRAPH)
		return error_usage("--zoom goes with --flamegraph");
	if (!query->function &&
	    (query->view == PIDX_VIEW_CALLERS || query->view == PIDX_VIEW_CALLEES ||
	     query->view == PIDX_VIEW_ANNOTATE))
		return error_usage("%s needs a function", option);
	return NULL;
}

static struct pidx_error *parse_view(struct plan *plan, const struct pidx_query *query)
{
	const char *keys = query->sort ? query->sort : views[query->view].keys;

	TRY(check_combination(query));
	plan->graph = views[query->view].graph;
	plan->graph.root_first ^= query->inverted;
	/* As in perf, the trees of totals are "graph,caller" by default. */
	if (query->children && query->view == PIDX_VIEW_CALLGRAPH) {
		plan->graph.mode = PIDX_GRAPH_ABSOLUTE;
		plan->graph.root_first = true;
	}
	if (query->percent_limit > 0 &&
	    (query->view == PIDX_VIEW_TREE || query->view == PIDX_VIEW_FLAMEGRAPH))
		plan->graph.threshold = query->percent_limit;
	if (query->callgraph)
		TRY(parse_graph(plan, query->callgraph));
	if (query->children && query->view != PIDX_VIEW_TABLE && query->view != PIDX_VIEW_CALLGRAPH)
		return error_usage(
			"--children is a table, and does not go with %s; --callees and --tree show what lies below",
			views[query->view].option);
	/* Cutting A B A back to A would take the sample out of B's total. */
	if (query->children && plan->query.merge)
		plan->query.merge = PIDX_MERGE_DIRECT;
	if (plan->graph.hidden && query->view == PIDX_VIEW_TREE)
		return error_usage("-g none leaves nothing of --tree");
	if (keys)
		TRY(parse_keys(plan, keys));
	if (query->children && plan->has_key[PIDX_KEY_ADDR])
		return error_usage(
			"--children does not go with the key addr, which only a sampled address has");
	if (query->children && plan->query.view == PIDX_VIEW_TABLE)
		plan->graph.key = plan->has_key[PIDX_KEY_SRCLINE] || plan->has_key[PIDX_KEY_SRCFILE]
					  ? BY_SITE
					  : BY_FUNCTION;
	if (!parse_duration(bytes_of(query->time_quantum ? query->time_quantum : "100ms"),
			    &plan->time_quantum) ||
	    !plan->time_quantum)
		return error_usage("--time-quantum: '%s' is not a length of time such as 10ms",
				   query->time_quantum);
	return NULL;
}

struct pidx_error *plan_parse(struct plan *plan, const struct pidx_query *query)
{
	plan->query = *query;
	plan->query.jobs = parallel_jobs(query->jobs);
	if (query->view >= COUNT_OF(views))
		return error_usage("there is no view %d", query->view);
	for (enum pidx_filter filter = 0; filter < PIDX_FILTERS; filter++)
		if (query->filters[filter])
			TRY(error_in(parse_filter(plan, filter, query->filters[filter]), "%s",
				     filter_options[filter]));
	if (query->show)
		TRY(error_in(parse_patterns(query->show, &plan->show), "--show"));
	if (query->hide)
		TRY(error_in(parse_patterns(query->hide, &plan->hide), "--hide"));
	return parse_view(plan, query);
}

struct pidx_error *pidx_query_check(const struct pidx_query *query)
{
	SCOPED(plan_deinit) struct plan plan = { 0 };

	return plan_parse(&plan, query);
}
