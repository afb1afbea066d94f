/* Running a query: select, sum by row, make tables, and grow trees under the rows shown. */
#include "query/report.h"

#include "query/trees.h"

static bool has_filter(const struct pidx_query *query)
{
	for (size_t i = 0; i < PIDX_FILTERS; i++)
		if (query->filters[i])
			return true;
	return false;
}

static struct pidx_error *run(struct report *report, const struct pidx_query *query)
{
	const struct plan *plan = &report->plan;
	struct pidx_report *public = &report->public;

	TRY(plan_parse(&report->plan, query));
	TRY(selection_init(&report->selection, report->index, plan));
	TRY(grouping_init(&report->grouping, &report->selection));
	TRY(grouping_sum(&report->grouping, &report->sums));
	if (!report->sums.count && has_filter(query))
		return explain_no_match(report->index, query);
	TRY(plan->query.view == PIDX_VIEW_FOLDED ? tables_make_single(report)
						 : tables_make(report));

	public->view = plan->query.view;
	memcpy(public->keys, plan->keys, sizeof(plan->keys));
	public->key_count = plan->key_count;
	public->weigh_samples = plan->query.weigh_samples;
	public->graph_mode = plan->graph.mode;
	public->graph_value = plan->graph.value;
	public->tables = report->tables.at;
	public->table_count = report->tables.count;
	return report->roots.count ? trees_make(report) : NULL;
}

struct pidx_error *pidx_query_run(struct pidx_index *index, const struct pidx_query *query,
				  struct pidx_report **out)
{
	struct report *report = aligned_alloc(_Alignof(struct report), sizeof(*report));

	*out = NULL;
	if (!report)
		return error_no_memory();
	memset(report, 0, sizeof(*report));
	report->index = index;
	struct pidx_error *error = run(report, query);

	if (error)
		pidx_report_free(&report->public);
	else
		*out = &report->public;
	return error;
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
	vec_deinit(&report->tables);
	vec_deinit(&report->roots);
	vec_deinit(&report->addresses);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		arena_deinit(&report->memory[i].arena);
	free(report);
}
