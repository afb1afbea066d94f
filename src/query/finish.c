#include "query/finish.h"

#include "query/select/search.h"
#include "query/table/matched.h"
#include "query/table/row_names.h"

static struct pidx_error *name_frames(struct report *report, const struct exact_names *names,
				      const struct pidx_branch *root)
{
	struct legend *legend = &report->legend;
	SCOPED_TEXT name = { 0 };

	TRY(vec_resize(&legend->exact_names, legend_first_thread(report->index)));
	for (const struct pidx_branch *branch = root; branch; branch = pidx_branch_next(branch)) {
		for (uint32_t i = 0; i < branch->length; i++) {
			uint32_t label = branch->labels[i];

			if (!legend_exact_name(legend, names, label, &name) ||
			    legend->exact_names.at[label])
				continue;
			TRY(arena_printf(report->tables.arena, &legend->exact_names.at[label], "%s",
					 text_string(&name)));
		}
	}
	return text_check(&name);
}

static struct pidx_error *name_functions(struct report *report)
{
	SCOPED(exact_names_deinit) struct exact_names names = { 0 };
	bool of_frames = report->plan.query.view == PIDX_VIEW_FLAMEGRAPH;

	if (!report->tables.shown.count || !(of_frames || report->plan.has_key[PIDX_KEY_SYMBOL]))
		return NULL;
	TRY(exact_names_init(&names, report->index, report->plan.query.demangle));
	vec_each(shown, &report->tables.shown)
		if (shown->root && (of_frames || report->plan.view->of_neighbours))
			TRY(name_frames(report, &names, shown->root));
	return of_frames ? NULL : rows_name_functions(&report->tables, &names);
}

struct pidx_error *report_finish(struct report *report, size_t limit)
{
	const struct plan *plan = &report->plan;
	const char *search = plan->query.search;
	vec_bool *matches = &report->legend.matches;

	if (plan->query.exact_names)
		TRY(name_functions(report));
	if (plan_names_threads(plan))
		TRY(rows_name_threads(&report->tables));
	if (search && (!plan_arranges(plan) || plan->has_key[PIDX_KEY_SYMBOL]))
		TRY(functions_by_search(report->index, search, plan->query.demangle, matches));
	if (plan_arranges(plan))
		return tables_arrange(&report->tables, &report->public, matches, limit,
				      &report->row_numbers);
	return search ? matched_weigh(&report->tables, &report->selection, &report->buckets,
				      matches)
		      : NULL;
}
