#include "query/plan.h"

#include "base/parallel.h"
#include "base/text.h"
#include "where/where.h"

#include <linux/perf_event.h>

enum {
	MOST_COPIES = 1000,
	LONGEST_PATTERN = 20000 /* with its repeats written out */
};

const char *const filter_options[PIDX_FILTERS] = { "--event",  "--pid",	  "--tid",    "--comm",
						   "--cpu",    "--time",  "--ip",     "--dso",
						   "--symbol", "--focus", "--ignore", "the mode" };

void pattern_free(regex_t *pattern)
{
	if (pattern)
		regfree(pattern);
	free(pattern);
}

void plan_deinit(struct plan *plan)
{
	pattern_free(plan->focus);
	pattern_free(plan->ignore);
	pattern_free(plan->show);
	pattern_free(plan->hide);
	vec_deinit(&plan->pids);
	vec_deinit(&plan->tids);
	vec_deinit(&plan->cpus);
	vec_deinit(&plan->windows);
	vec_deinit(&plan->ips);
	arena_deinit(&plan->arena);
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

struct pidx_error *pattern_compile(const char *pattern, const char *typed, regex_t **out)
{
	SCOPED(release_memory) regex_t *compiled = malloc(sizeof(*compiled));
	char cause[100];

	if (!compiled)
		return error_no_memory();
	if (is_too_costly(pattern))
		return error_usage("'%.100s' is too long, repeats too much or has a back-reference",
				   typed);
	int result = regcomp(compiled, pattern, REG_EXTENDED);
	if (result) {
		regerror(result, compiled, cause, sizeof(cause));
		return error_usage("'%s' is not a regular expression: %s", typed, cause);
	}
	*out = compiled;
	compiled = NULL;
	return NULL;
}

static struct pidx_error *parse_patterns(const char *list, regex_t **out)
{
	SCOPED_TEXT pattern = { 0 };

	for (const char *item = list, *end = list; *end; item = end + 1) {
		end = pattern_end(item);
		text_printf(&pattern, "%.*s%s", (int)(end - item), item, *end ? "|" : "");
	}
	TRY(text_check(&pattern));
	return pattern_compile(text_string(&pattern), list, out);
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

/* "period" and "samples" are the weights that the index has summed already. */
static struct pidx_error *parse_weight(struct pidx_query *query)
{
	bool is_period = strcmp(query->weight, "period") == 0,
	     is_samples = strcmp(query->weight, "samples") == 0;

	if (query->weigh_samples && !is_samples)
		return error_usage("--weight: the samples and %s cannot both be the weight",
				   query->weight);
	query->weigh_samples = is_samples;
	query->weight = is_period || is_samples ? NULL : query->weight;
	return NULL;
}

struct pidx_error *plan_parse(struct plan *plan, const struct pidx_query *query, struct jobs jobs)
{
	static const struct view only_sums;

	plan->view = &only_sums;
	plan->query = *query;
	plan->jobs = jobs;
	for (enum pidx_filter filter = 0; filter < PIDX_FILTERS; filter++)
		if (query->filters[filter])
			TRY(error_in(parse_filter(plan, filter, query->filters[filter]), "%s",
				     filter_options[filter]));
	if (query->show)
		TRY(error_in(parse_patterns(query->show, &plan->show), "--show"));
	if (query->hide)
		TRY(error_in(parse_patterns(query->hide, &plan->hide), "--hide"));
	if (query->where)
		TRY(error_in(where_parse(&plan->arena, query->where, &plan->where), "--where"));
	if (query->weight)
		TRY(parse_weight(&plan->query));
	if (!parse_duration(bytes_of(query->time_quantum ? query->time_quantum : "100ms"),
			    &plan->time_quantum) ||
	    !plan->time_quantum)
		return error_usage("--time-quantum: '%s' is not a length of time such as 10ms",
				   query->time_quantum);
	return NULL;
}

struct pidx_error *plan_add_key(struct plan *plan, enum pidx_key key)
{
	plan->keys[plan->key_count++] = key;
	plan->has_key[key] = true;
	if (plan->query.children && key == PIDX_KEY_ADDR)
		return error_usage(
			"--children does not go with the key addr, which only a sampled address has");
	if (plan->query.children && !plan->view->has_trees &&
	    (key == PIDX_KEY_SRCLINE || key == PIDX_KEY_SRCFILE))
		plan->graph.key = BY_SITE;
	return NULL;
}
