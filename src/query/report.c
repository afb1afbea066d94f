/* Running a query: select, sum by row, make tables, and grow trees under the rows shown. */
#include "query/report.h"

#include "base/text.h"
#include "query/model/schema.h"
#include "query/select/short_names.h"
#include "query/select/timeless.h"
#include "query/stack/hiding.h"
#include "query/stack/trees.h"

#include <inttypes.h>

struct pidx_error *report_note(struct report *report, const char *format, ...)
{
	SCOPED_TEXT note = { 0 };
	va_list arguments;

	if (report->public.note)
		text_printf(&note, "%s; ", report->public.note);
	va_start(arguments, format);
	text_vprintf(&note, format, arguments);
	va_end(arguments);
	TRY(text_check(&note));
	return arena_printf(&report->memory[0].arena, &report->public.note, "%s",
			    text_string(&note));
}

/* No window of time holds a sample without a time, and no step of a timeline does. */
static struct pidx_error *leave_out_timeless(struct report *report, uint64_t *count)
{
	struct plan *plan = &report->plan;

	if (!plan->windows.count && plan->query.view != PIDX_VIEW_TIMELINE)
		return NULL;
	TRY(timeless_count(report->index, plan->query.filters[PIDX_FILTER_EVENT], count));
	if (!*count)
		return NULL;
	if (!plan->windows.count)
		TRY(vec_push(&plan->windows, (struct time_window){ 0 }));
	return report_note(
		report,
		"%" PRIu64
		" samples are left out, since they are totals of --off-cpu and have no time",
		*count);
}

static bool has_filter(const struct pidx_query *query)
{
	for (size_t i = 0; i < PIDX_FILTERS; i++)
		if (query->filters[i])
			return true;
	return false;
}

static struct pidx_error *check_comparison(struct report *report)
{
	const struct pidx_query *query = &report->plan.query;
	const struct pidx_index *index = report->index;
	const struct index_part *base = &index->parts[index->part_count - 1];
	bool of_neighbours = plan_has_neighbours(&report->plan);
	SCOPED_TEXT events = { 0 };

	if (of_neighbours ? query->callgraph && !report->plan.graph.hidden
			  : query->view != PIDX_VIEW_TABLE && query->view != PIDX_VIEW_FOLDED &&
				    query->view != PIDX_VIEW_FLAMEGRAPH)
		return error_usage(
			"--diff goes with tables without trees, --folded and --flamegraph");
	report->plan.graph.hidden |= of_neighbours;
	for (size_t i = 0; i < index_count(base->index, ARRAY_EVENTS); i++) {
		const struct index_event *event = &base->index->tables.events[i];

		if (event->total.samples && index->tables.events[base->events[i]].total.samples)
			return NULL;
		if (event->total.samples)
			text_printf(&events, "%s%s", events.size ? ", " : ", only of ",
				    index_string(base->index, event->name));
	}
	return error_new("%s has no samples of the events that it is compared with%s",
			 base->index->path, text_string(&events));
}

static bool selects_from_base(const struct report *report)
{
	vec_each(sum, &report->sums)
		if (sum->other.samples)
			return true;
	return false;
}

static struct pidx_error *make_view(struct report *report)
{
	enum pidx_view view = report->plan.query.view;

	if (plan_has_neighbours(&report->plan))
		return neighbours_make(report);
	if (report->plan.query.children && view == PIDX_VIEW_CALLGRAPH)
		return children_trees_make(report);
	if (report->plan.query.children)
		TRY(children_add(report));
	TRY(view >= PIDX_VIEW_FOLDED ? tables_make_single(report) : tables_make(report));
	switch (view) {
	case PIDX_VIEW_TIMELINE:
		return series_make(report);
	case PIDX_VIEW_ANNOTATE:
		return annotations_make(report);
	case PIDX_VIEW_SAMPLES:
	case PIDX_VIEW_EXPORT:
		return samples_open(report);
	default:
		return report->shown.count ? trees_make(report) : NULL;
	}
}

static struct pidx_error *run(struct report *report, const struct pidx_query *query)
{
	const struct plan *plan = &report->plan;
	struct pidx_report *public = &report->public;
	uint64_t timeless = 0;

	TRY(plan_parse(&report->plan, query));
	if (hiding_is_wanted(query)) {
		TRY(index_load(report->index, INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES)));
		TRY(items_check_hiding(report));
		TRY(hiding_open(report->index, plan, &report->overlay));
		report->index = report->overlay;
	}
	public->compares = report->plan.compares = report->index->compares;
	if (plan->compares)
		TRY(check_comparison(report));
	TRY(leave_out_timeless(report, &timeless));
	TRY(selection_init(&report->selection, report->index, plan));
	TRY(grouping_init(&report->grouping, &report->selection));
	TRY(grouping_sum(&report->grouping, &report->sums));
	if (!report->sums.count && timeless)
		return error_no_match("no sample that has a time is selected; %s", public->note);
	if (!report->sums.count && query->view == PIDX_VIEW_ANNOTATE)
		return explain_no_function(report->index, query->function);
	if (!report->sums.count && has_filter(query))
		return explain_no_match(report->index, query);
	if (plan->compares && !selects_from_base(report))
		TRY(report_note(
			report,
			"the filters select nothing in the base; its pids and times may be others"));
	TRY(items_check(report));
	TRY(make_view(report));
	if (report->grouping.by_file || plan->graph.key == BY_LINE ||
	    query->view == PIDX_VIEW_ANNOTATE)
		TRY(file_names_init(&report->file_names, report->index));

	TRY(schema_make(report));
	public->one_in = report->selection.one_in;
	public->view = plan->query.view;
	memcpy(public->keys, plan->keys, sizeof(plan->keys));
	public->key_count = plan->key_count;
	public->weigh_samples = query->weigh_samples;
	public->children = query->children;
	public->inverted = query->inverted;
	public->graph_mode = plan->graph.mode;
	public->graph_value = plan->graph.value;
	public->tables = report->tables.at;
	public->table_count = report->tables.count;
	return NULL;
}

static struct pidx_error *run_with_whole_names(struct report *report, struct pidx_query query)
{
	SCOPED_TEXT note = { 0 };

	TRY(short_names_expand(report->index, &query, &report->memory[0].arena, &note));
	if (note.size)
		TRY(report_note(report, "%s", text_string(&note)));
	return run(report, &query);
}

static struct pidx_error *make_report(struct pidx_index *index, const struct pidx_query *query,
				      struct pidx_report **out)
{
	struct report *report = aligned_alloc(_Alignof(struct report), sizeof(*report));

	*out = NULL;
	if (!report)
		return error_no_memory();
	memset(report, 0, sizeof(*report));
	report->index = index;
	struct pidx_error *error = run_with_whole_names(report, *query);

	if (error)
		pidx_report_free(&report->public);
	else
		*out = &report->public;
	return error;
}

struct pidx_error *pidx_query_run(struct pidx_index *index, const struct pidx_query *query,
				  struct pidx_report **out)
{
	struct pidx_error *error = make_report(index, query, out);
	struct pidx_query with_inlined = *query;

	/* A function that exists only inlined has samples and source lines too. */
	if (!error || pidx_error_kind(error) != PIDX_NO_MATCH ||
	    query->view != PIDX_VIEW_ANNOTATE || query->inlining != PIDX_INLINE_IN_STACKS)
		return error;
	with_inlined.inlining = PIDX_INLINE_EVERYWHERE;
	pidx_error_free(error);
	return make_report(index, &with_inlined, out);
}

void pidx_report_free(struct pidx_report *public)
{
	struct report *report = (struct report *)public;

	if (!report)
		return;
	grouping_deinit(&report->grouping);
	selection_deinit(&report->selection);
	plan_deinit(&report->plan);
	dict_deinit(&report->sums);
	vec_deinit(&report->selected);
	vec_deinit(&report->tables);
	vec_deinit(&report->shown);
	vec_deinit(&report->sites);
	vec_deinit(&report->event_of_table);
	samples_close(report->stream);
	vec_deinit(&report->addresses);
	dict_deinit(&report->file_names);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		arena_deinit(&report->memory[i].arena);
	pidx_index_close(report->overlay);
	free(report);
}
