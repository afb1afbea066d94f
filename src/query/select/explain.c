#include "query/select/explain.h"

#include "base/units.h"
#include "query/select/nearest.h"
#include "query/table/grouping.h"

#include <inttypes.h>

enum {
	MOST_LISTED = 10
};

static void release_report(struct pidx_report **report)
{
	pidx_report_free(*report);
}

/* `query` has one of the filters of `whole`. */
static struct pidx_error *matches_alone(struct pidx_index *index, const struct pidx_query *whole,
					struct pidx_query query, bool *matches)
{
	SCOPED(plan_deinit) struct plan plan = { 0 };
	SCOPED(selection_deinit) struct selection selection = { 0 };
	SCOPED(grouping_deinit) struct grouping grouping = { 0 };
	SCOPED(dict_deinit) row_sums sums = { 0 };
	const struct keys none = { 0 };

	query.inlining = whole->inlining;
	query.demangle = whole->demangle;
	TRY(plan_parse(&plan, &query, jobs_for(query.jobs)));
	TRY(selection_init(&selection, index, &plan));
	TRY(grouping_init(&grouping, &selection, &none));
	TRY(grouping_sum(&grouping, &sums));
	*matches = sums.count;
	return NULL;
}

static void describe_choice(enum pidx_filter filter, const struct pidx_row *row, struct text *out)
{
	if (filter == PIDX_FILTER_PID || filter == PIDX_FILTER_TID)
		text_printf(out, "%d (%s)", filter == PIDX_FILTER_PID ? row->pid : row->tid,
			    row->comm);
	else if (filter == PIDX_FILTER_CPU)
		text_printf(out, "%d", row->cpu);
	else if (filter == PIDX_FILTER_IP)
		text_printf(out, "%#" PRIx64 " (%s)", row->address, row->dso);
	else
		text_puts(out, filter == PIDX_FILTER_DSO    ? row->dso
			       : filter == PIDX_FILTER_COMM ? row->comm
							    : row->symbol);
}

static struct pidx_error *list_heaviest(struct pidx_index *index, enum pidx_filter filter,
					struct text *out)
{
	static const char *const keys[PIDX_FILTERS] = {
		[PIDX_FILTER_PID] = "pid,comm",	 [PIDX_FILTER_TID] = "tid,comm",
		[PIDX_FILTER_COMM] = "comm",	 [PIDX_FILTER_CPU] = "cpu",
		[PIDX_FILTER_IP] = "addr,dso",	 [PIDX_FILTER_DSO] = "dso",
		[PIDX_FILTER_SYMBOL] = "symbol", [PIDX_FILTER_FOCUS] = "symbol"
	};
	struct pidx_query query = { .sort = keys[filter],
				    .limit = MOST_LISTED,
				    .weigh_samples = true };
	SCOPED(release_report) struct pidx_report *report = NULL;

	TRY(pidx_query_run(index->compares ? index->parts->index : index, &query, &report));
	const struct pidx_table *table = report->tables;
	while (table + 1 < report->tables + report->table_count && !table->row_count)
		table++;
	for (size_t i = 0; report->table_count && i < table->row_count; i++) {
		text_puts(out, i ? ", " : "there are: ");
		describe_choice(filter, &table->rows[i], out);
	}
	if (report->table_count && table->rows_cut)
		text_printf(out, ", and %zu more (see --sort %s)", table->rows_cut, keys[filter]);
	return NULL;
}

static struct pidx_error *list_choices(struct pidx_index *index, enum pidx_filter filter,
				       struct text *out)
{
	uint64_t first = part_span(index->parts).first, last = part_span(index->parts).last;

	if (filter == PIDX_FILTER_TIME) {
		text_printf(out,
			    "the samples run from %" PRIu64 ".%09" PRIu64 " to %" PRIu64
			    ".%09" PRIu64 " (+0s to +%.6fs)",
			    first / NS_PER_SECOND, first % NS_PER_SECOND, last / NS_PER_SECOND,
			    last % NS_PER_SECOND, (double)(last - first) / NS_PER_SECOND);
	} else if (filter == PIDX_FILTER_CPU && !index->summary.has_cpu) {
		text_puts(out, "the samples carry no CPU number; record with --sample-cpu");
	} else if (filter == PIDX_FILTER_IGNORE || filter == PIDX_FILTER_MODE) {
		text_puts(out, filter == PIDX_FILTER_MODE ? "all were taken in the other"
							  : "it is in every stack");
	} else if (filter == PIDX_FILTER_EVENT) {
		size_t start = out->size;
		for (size_t i = 0; i < index_count(index, ARRAY_EVENTS); i++)
			if (index->tables.events[i].total.samples)
				text_printf(out, "%s%s", out->size > start ? ", " : "there are: ",
					    index_string(index, index->tables.events[i].name));
	} else {
		return list_heaviest(index, filter, out);
	}
	return NULL;
}

static struct pidx_error *offer_names(struct pidx_index *index, enum pidx_filter filter,
				      struct nearest *nearest, struct arena *arena)
{
	const struct index_tables *tables = &index->tables;
	bool of_code = filter == PIDX_FILTER_DSO || filter == PIDX_FILTER_SYMBOL ||
		       filter == PIDX_FILTER_FOCUS || filter == PIDX_FILTER_IGNORE;
	bool of_threads = filter == PIDX_FILTER_PID || filter == PIDX_FILTER_TID ||
			  filter == PIDX_FILTER_COMM;
	const char *name;

	TRY(index_load(index,
		       INDEX_NEEDS(THREADS) | INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES)));
	for (size_t i = 0; filter == PIDX_FILTER_EVENT && i < index_count(index, ARRAY_EVENTS); i++)
		nearest_offer(nearest, index_string(index, tables->events[i].name));
	for (size_t i = 0; of_code && i < index_count(index, ARRAY_FUNCTIONS); i++) {
		const struct index_function *function = &tables->functions[i];

		nearest_offer(nearest,
			      index_string(index, filter == PIDX_FILTER_DSO
							  ? tables->binaries[function->binary].name
							  : function->names[PIDX_DEMANGLE_SHORT]));
	}
	for (size_t i = 1; of_threads && i < index_count(index, ARRAY_THREADS); i++) {
		TRY(arena_printf(arena, &name, "%d",
				 filter == PIDX_FILTER_PID ? tables->threads[i].pid
							   : tables->threads[i].tid));
		nearest_offer(nearest, filter == PIDX_FILTER_COMM
					       ? index_string(index, tables->threads[i].comm)
					       : name);
	}
	return NULL;
}

static struct pidx_error *list_nearest(struct pidx_index *index, enum pidx_filter filter,
				       const char *text, struct text *out)
{
	struct nearest nearest = { .wanted = text };
	SCOPED_ARENA arena = { 0 };

	if (filter == PIDX_FILTER_IGNORE)
		return NULL;
	TRY(offer_names(index, filter, &nearest, &arena));
	if (filter == PIDX_FILTER_SYMBOL && nearest.count && strcmp(nearest.names[0], text) == 0)
		text_puts(
			out,
			"no selected sample is charged to it, as to a caller or an inlined function (see --callees, --focus and --inline)");
	else
		nearest_describe(&nearest, out);
	text_puts(out, out->size ? "; " : "");
	return NULL;
}

struct pidx_error *explain_nearest(struct pidx_index *index, enum pidx_filter filter,
				   const char *text, struct text *out)
{
	struct nearest nearest = { .wanted = text };
	SCOPED_ARENA arena = { 0 };

	TRY(offer_names(index, filter, &nearest, &arena));
	nearest_describe(&nearest, out);
	return NULL;
}

struct pidx_error *explain_no_function(struct pidx_index *index, const char *name)
{
	SCOPED_TEXT choices = { 0 };

	if (!index->summary.samples)
		return error_no_match("no sample is in %s: the recording has none", name);
	if (strcmp(name, "[unknown]") == 0)
		return error_no_match(
			"[unknown] is not one function; try --symbol '[unknown]' with -g or --sort addr");
	TRY(list_nearest(index, PIDX_FILTER_SYMBOL, name, &choices));
	TRY(list_heaviest(index, PIDX_FILTER_SYMBOL, &choices));
	return error_no_match("no selected sample is in %s; %s", name, text_string(&choices));
}

struct pidx_error *explain_no_match(struct pidx_index *index, const struct pidx_query *query)
{
	SCOPED_TEXT choices = { 0 }, all = { 0 };
	bool matches = true;

	if (!index->summary.samples)
		return error_no_match("no sample matches: the recording has none");
	for (enum pidx_filter filter = 0; filter < PIDX_FILTERS; filter++) {
		const char *text = query->filters[filter];
		struct pidx_query alone = { 0 };

		if (!text)
			continue;
		text_printf(&all, " %s %s", filter_options[filter], text);
		alone.filters[filter] = text;
		TRY(matches_alone(index, query, alone, &matches));
		if (matches)
			continue;
		TRY(list_nearest(index, filter, text, &choices));
		TRY(list_choices(index, filter, &choices));
		return error_no_match("no sample matches %s %s; %s", filter_options[filter], text,
				      text_string(&choices));
	}
	if (query->where) {
		/* The events decide what a name means, and its type. */
		struct pidx_query alone = { .where = query->where };

		alone.filters[PIDX_FILTER_EVENT] = query->filters[PIDX_FILTER_EVENT];
		text_printf(&all, " --where '%s'", query->where);
		TRY(matches_alone(index, query, alone, &matches));
		if (!matches)
			return error_no_match(
				"no sample matches --where '%s'; --sort FIELD shows the values of a field",
				query->where);
	}
	const char *needed = query->weight  ? query->weight
			     : query->stats ? query->stats
					    : query->histogram;

	if (needed && !all.size)
		return error_no_match("no sample has a value of %s", needed);
	if (needed)
		return error_no_match("no sample that matches%s has a value of %s",
				      text_string(&all), needed);
	return error_no_match("no sample matches all of%s, though each matches some",
			      text_string(&all));
}
