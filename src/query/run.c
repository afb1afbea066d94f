/* Running a query: select, sum by row, let the view make its tables, and describe those. */
#include "base/text.h"
#include "index/branches.h"
#include "query/finish.h"
#include "query/model/views.h"
#include "query/notes.h"
#include "query/report.h"
#include "query/select/events.h"
#include "query/select/explain.h"
#include "query/select/items.h"
#include "query/select/short_names.h"
#include "query/select/timeless.h"
#include "query/stack/hiding.h"
#include "query/table/event_group.h"
#include "query/table/tallies.h"

#include <inttypes.h>
#include <math.h>

/* No window of time holds a sample without a time, and no step of a timeline does. */
static struct pidx_error *leave_out_timeless(struct report *report, uint64_t *count)
{
	struct plan *plan = &report->plan;

	if (!plan->windows.count && !plan->view->over_time)
		return NULL;
	TRY(timeless_count(report->index, plan->query.filters[PIDX_FILTER_EVENT], count));
	if (!*count)
		return NULL;
	if (!plan->windows.count)
		TRY(vec_push(&plan->windows, (struct time_window){ 0 }));
	return notes_add(
		&report->notes,
		"%" PRIu64
		" samples are left out, since they are totals of --off-cpu and have no time",
		*count);
}

static bool has_filter(const struct pidx_query *query)
{
	for (size_t i = 0; i < PIDX_FILTERS; i++)
		if (query->filters[i])
			return true;
	return query->where || query->weight;
}

static struct pidx_error *check_base(const struct pidx_index *index)
{
	const struct index_part *base = &index->parts[index->part_count - 1];
	SCOPED_TEXT events = { 0 };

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

/* Among the samples of the marked events; or of all, where the part's rows are not the samples. */
static struct pidx_error *percent_unnamed(const struct index_part *part, const bool *events,
					  double *out)
{
	struct pidx_index *file = index_file(part->index);
	uint64_t all = 0, unnamed = 0;

	TRY(index_load(file, INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(FUNCTION_TOTALS)));
	for (size_t i = 0; i < index_count(file, ARRAY_FUNCTION_TOTALS); i++) {
		const struct index_function_total *total = &file->tables.function_totals[i];

		if (file == part->index && !events[part->events[total->event]])
			continue;
		all += total->weight.samples;
		unnamed +=
			file->tables.functions[total->function].unknown ? total->weight.samples : 0;
	}
	*out = 100 * share_of(unnamed, all);
	return NULL;
}

/* A function that has no name on one side looks new, or gone. */
static struct pidx_error *compare_names(const struct pidx_index *index, const struct plan *plan,
					struct text *notes)
{
	enum {
		NOTABLE_POINTS = 10
	};
	const struct index_part *base = &index->parts[index->part_count - 1];
	SCOPED(vec_deinit) vec_bool selected = { 0 }, compared = { 0 };
	double now, before;

	TRY(vec_resize(&selected, index_count(index, ARRAY_EVENTS)));
	TRY(vec_resize(&compared, selected.count));
	events_select(index, plan->query.filters[PIDX_FILTER_EVENT], selected.at);
	for (size_t i = 0; i < index_count(base->index, ARRAY_EVENTS); i++)
		compared.at[base->events[i]] |= selected.at[base->events[i]] &&
						base->index->tables.events[i].total.samples &&
						index->tables.events[base->events[i]].total.samples;
	TRY(percent_unnamed(index->parts, compared.at, &now));
	TRY(percent_unnamed(base, compared.at, &before));
	if (fabs(now - before) < NOTABLE_POINTS)
		return NULL;
	return notes_add(
		notes,
		"%.0f%% of the base's samples have no function name, and %.0f%% now, so functions may only seem to have %s; see pidx health",
		before, now, before > now ? "grown" : "shrunk");
}

static bool selects_from_base(const struct report *report)
{
	vec_each(sum, &report->sums)
		if (sum->base.samples)
			return true;
	return false;
}

/* A listing is of use without the counts, so they do not ask for a new build. */
static struct pidx_error *note_missing_branches(const struct pidx_index *index, struct text *notes)
{
	for (size_t i = 0; i < index->part_count; i++)
		if (index_predates_branches(index->parts[i].index))
			TRY(notes_add(
				notes,
				"%s lacks its branches, so they are not counted; build it again from its recording",
				index->parts[i].index->path));
	return NULL;
}

static struct pidx_error *prepare(struct report *report, const struct pidx_query *query)
{
	struct plan *plan = &report->plan;

	TRY(plan_parse(plan, query, report->jobs));
	TRY(views_choose(plan, query));
	plan->is_measured = index_has_intervals(report->index);
	if (query->view == PIDX_VIEW_ANNOTATE)
		TRY(note_missing_branches(report->index, &report->notes));
	if (hiding_is_wanted(query)) {
		TRY(index_load(report->index, INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES)));
		TRY(items_check_hiding(report->index, plan, &report->notes));
		TRY(hiding_open(report->index, plan, &report->overlay));
		report->index = report->overlay;
	}
	TRY(views_compare(plan, report->index->compares));
	if (!plan->compares)
		return NULL;
	TRY(check_base(report->index));
	return compare_names(report->index, plan, &report->notes);
}

static struct pidx_error *select_and_sum(struct report *report)
{
	const struct plan *plan = &report->plan;
	struct selection *selection = &report->selection;
	uint64_t timeless = 0;

	TRY(leave_out_timeless(report, &timeless));
	TRY(selection_init(selection, report->index, plan));
	TRY(keys_bind(&report->keys, &selection->scope, &report->plan));
	selection->needs |= report->keys.needs;
	TRY(weighing_wholes(selection, &report->wholes));
	TRY(grouping_init(&report->grouping, selection, &report->keys));
	/* Such a view makes sums of its own. These would only tell what filters and lists miss. */
	if (plan->view->within_function && !has_filter(&plan->query) &&
	    !strchr(plan->query.function, ','))
		return NULL;
	TRY(grouping_sum_uncut(&report->grouping, &report->sums));
	if (!report->sums.count && timeless)
		return error_no_match("no sample that has a time is selected; %s",
				      text_string(&report->notes));
	/* A function without samples may have branches, so the view decides. */
	if (!report->sums.count && plan->view->within_function)
		return NULL;
	if (!report->sums.count && has_filter(&plan->query))
		return explain_no_match(report->index, &plan->query);
	if (plan->compares && !selects_from_base(report))
		TRY(notes_add(
			&report->notes,
			"the filters select nothing in the base; its pids and times may be others"));
	return items_check(selection, &report->notes);
}

/* Rows that are weighed by a field keep their periods too, where they are sums of own samples. */
static bool tallies_periods(const struct plan *plan)
{
	return plan->query.weight && plan->view->takes & TAKES_STATS && !plan_groups_events(plan) &&
	       !(plan->compares && plan->query.children);
}

static struct pidx_error *tally(struct report *report)
{
	struct arena *arena = &report->memory[0].arena;

	if (tallies_periods(&report->plan))
		TRY(tallies_of_periods(&report->tallies, &report->grouping, &report->sums,
				       report->tables.shown.count, arena));
	if (report->plan.query.stats)
		TRY(tallies_of_field(&report->tallies, &report->grouping, &report->sums,
				     report->tables.shown.count, arena));
	return NULL;
}

static unsigned facts_of(const struct report *report)
{
	const struct plan *plan = &report->plan;
	const struct pidx_query *query = &plan->query;

	return plan->view->facts | (query->weight ? WITH_SUM : WITH_PERIOD) |
	       (tallies_periods(plan) ? WITH_TALLIED_PERIOD : 0) |
	       (query->children ? WITH_CHILDREN : 0) |
	       (query->children && !plan->compares ? WITH_TOTALS : 0) |
	       (plan->compares ? WITH_BASE : 0) |
	       (query->diff_by == PIDX_DIFF_BY_SHARE ? WITH_SHARES : 0) |
	       (query->stats ? WITH_STATS : 0) | (plan_groups_events(plan) ? WITH_GROUP : 0) |
	       (index_has_intervals(report->index) && !query->weight ? WITH_TIME : 0) |
	       (query->ratio ? WITH_RATIOS : 0) | (tallies_count_errors(plan) ? WITH_ERRORS : 0);
}

static struct pidx_error *describe_tables(struct report *report)
{
	const struct plan *plan = &report->plan;
	size_t rows = 0;

	vec_each(table, &report->tables.list) {
		TRY(vec_push(&report->first_rows, rows));
		rows += table->row_count;
	}
	if (plan->graph.key == BY_LINE || plan->view->within_function)
		TRY(file_names_load(&report->selection.file_names));
	TRY(schema_add_keys(&report->schema, &report->keys, plan));
	if (!plan->view->of_each_sample && !plan->view->of_index)
		TRY(schema_add_measures(&report->schema, facts_of(report), &report->tallies,
					&report->group));
	return schema_lay_out(&report->schema, facts_of(report), plan->query.weigh_samples);
}

static void publish(struct report *report)
{
	const struct plan *plan = &report->plan;
	struct pidx_report *public = &report->public;

	public->view = plan->query.view;
	memcpy(public->keys, plan->keys, sizeof(plan->keys));
	public->key_count = plan->key_count;
	public->weigh_samples = plan->query.weigh_samples;
	public->children = plan->query.children;
	public->compares = plan->compares;
	public->inverted = plan->query.inverted;
	public->graph_mode = plan->graph.mode;
	public->graph_value = plan->graph.value;
	public->tables = report->tables.list.at;
	public->table_count = report->tables.list.count;
	public->label_count = legend_count(&report->legend);
	public->first_bucket_ns = report->buckets.first_ns;
	public->bucket_ns = report->buckets.width_ns;
	public->bucket_count = report->buckets.count;
	public->note = report->notes.size ? text_string(&report->notes) : NULL;
	public->one_in = report->selection.one_in;
	public->columns = report->schema.columns.at;
	public->column_count = report->schema.columns.count;
	public->text_columns = report->schema.text.at;
	public->text_column_count = report->schema.text.count;
	public->weight = report->selection.weight.name;
	public->diff_by = plan->query.diff_by;
	public->has_intervals = index_has_intervals(report->index);
	public->search = plan->query.search;
	public->narrowest = plan->narrowest;
	public->above_zoom = report->tables.above_zoom.at;
	public->zoom_depth = report->tables.above_zoom.count;
	public->describes_index = plan->view->of_index;
}

/* A source may say how a table of its rows is to be read. */
static void advise(struct report *report)
{
	const struct pidx_index *index = report->index;

	if (report->plan.query.view != PIDX_VIEW_TABLE || index->is_joined)
		return;
	vec_each(table, &report->tables.list)
		table->advice = table->advice ? table->advice : index->parts->index->advice;
}

static struct pidx_error *run(struct report *report, const struct pidx_query *query)
{
	TRY(prepare(report, query));
	TRY(select_and_sum(report));
	report->tables = (struct tables){ .index = report->index,
					  .plan = &report->plan,
					  .grouping = &report->grouping,
					  .group = &report->group,
					  .wholes = report->wholes.at,
					  .sums = &report->sums,
					  .arena = &report->memory[0].arena,
					  .memory = report->memory };
	report->legend = (struct legend){ .index = report->index, .plan = &report->plan };
	TRY(report->plan.view->make(report));
	advise(report);
	TRY(tally(report));
	TRY(describe_tables(report));
	publish(report);
	return report_finish(report, query->limit);
}

struct pidx_error *pidx_query_check(const struct pidx_query *query)
{
	SCOPED(plan_deinit) struct plan plan = { 0 };
	struct pidx_query whole = *query;

	TRY(source_choose(&whole, false));
	TRY(plan_parse(&plan, &whole, ONE_JOB));
	return views_choose(&plan, &whole);
}

static struct pidx_error *run_with_whole_names(struct report *report, struct pidx_query query)
{
	TRY(source_choose(&query, report->index->compares));
	report->jobs = jobs_for(query.jobs);
	TRY(jobs_hire(&report->jobs));
	TRY(source_open(&report->source, &query, report->jobs, &report->notes, &report->index));
	TRY(short_names_expand(report->index, &query, &report->memory[0].arena, &report->notes));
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

	jobs_rest(report->jobs);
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
	tables_deinit(&report->tables);
	text_deinit(&report->notes);
	legend_deinit(&report->legend);
	samples_close(report->stream);
	vec_deinit(&report->wholes);
	keys_deinit(&report->keys);
	vec_deinit(&report->first_rows);
	vec_deinit(&report->row_numbers);
	schema_deinit(&report->schema);
	event_group_deinit(&report->group);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		arena_deinit(&report->memory[i].arena);
	stored_fields_rest(report->index);
	pidx_index_close(report->overlay);
	source_close(&report->source);
	jobs_dismiss(&report->jobs);
	free(report);
}
