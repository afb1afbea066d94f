#include "query/plan.h"

#include "base/parallel.h"
#include "base/text.h"

const char *const filter_options[PIDX_FILTERS] = { "--event", "--pid",	"--tid", "--comm",
						   "--cpu",   "--time", "--ip" };

static const char *const key_names[PIDX_KEYS] = { "comm",   "pid",  "tid",     "cpu",	 "dso",
						  "symbol", "addr", "srcline", "srcfile" };

const char *pidx_key_name(enum pidx_key key)
{
	return key_names[key];
}

void plan_deinit(struct plan *plan)
{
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
	else if (found == NONE)
		plan->query.view = PIDX_VIEW_TABLE;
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

struct pidx_error *plan_parse(struct plan *plan, const struct pidx_query *query)
{
	plan->query = *query;
	plan->query.jobs = parallel_jobs(query->jobs);
	for (enum pidx_filter filter = 0; filter < PIDX_FILTERS; filter++)
		if (query->filters[filter])
			TRY(error_in(parse_filter(plan, filter, query->filters[filter]), "%s",
				     filter_options[filter]));
	if (query->view == PIDX_VIEW_FOLDED) {
		plan->graph.root_first = true;
		return query->sort || query->limit || query->percent_limit > 0
			       ? error_usage(
					 "--sort, --limit and --percent-limit are for tables, not for --folded")
			       : NULL;
	}
	plan->graph.threshold = 0.5;
	if (query->view == PIDX_VIEW_CALLGRAPH && query->callgraph)
		TRY(parse_graph(plan, query->callgraph));
	return parse_keys(plan, query->sort ? query->sort : "dso,symbol");
}

struct pidx_error *pidx_query_check(const struct pidx_query *query)
{
	SCOPED(plan_deinit) struct plan plan = { 0 };

	return plan_parse(&plan, query);
}
