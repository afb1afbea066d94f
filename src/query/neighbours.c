/*
 * The callers or the callees of a function, as rows with trees. A stack is cut at the function's
 * outermost call for its callers, and at its innermost for its callees, so each counts once.
 */
#include "query/functions.h"
#include "query/stacks.h"
#include "query/trees.h"

struct cutter {
	struct report *report;
	struct stacks stacks;
	vec_bool wanted;
	vec_u32 event_of_row;
	paths cut; /* `group` holds the neighbour's function plus one */
};

static void cutter_deinit(struct cutter *cutter)
{
	stacks_deinit(&cutter->stacks);
	vec_deinit(&cutter->wanted);
	vec_deinit(&cutter->event_of_row);
	vec_deinit(&cutter->cut);
}

static struct pidx_error *cut_stack(void *context, unsigned worker, size_t number,
				    struct spelling spelling)
{
	struct cutter *cutter = context;
	struct report *report = cutter->report;
	bool callees = report->plan.query.view == PIDX_VIEW_CALLEES;
	struct path *path = &cutter->cut.at[number];

	for (size_t i = 0; i < spelling.count; i++) {
		size_t at = callees ? spelling.count - 1 - i : i;
		uint32_t identity = spelling.steps[at].identity;

		if (identity >= cutter->wanted.count || !cutter->wanted.at[identity])
			continue;
		TRY(path_keep(report, worker,
			      (struct spelling){ spelling.steps + (callees ? at + 1 : 0), i },
			      callees, NULL, path));
		path->weight = cutter->stacks.sums.at[number].weight;
		path->group =
			1 +
			(i ? report->index->tables
					 .functions[labels_site(report, path->labels[0]).function]
					 .same_as
			   : ROW_OF_NO_FUNCTION);
		break;
	}
	return NULL;
}

static struct pidx_error *row_of(struct cutter *cutter, size_t number, struct row_sum **sum)
{
	struct row_key key = {
		.event = cutter->event_of_row.at[cutter->stacks.sums.at[number].key.row],
		.function = cutter->cut.at[number].group - 1
	};

	return dict_get(&cutter->report->sums, &key, sum);
}

struct pidx_error *neighbours_make(struct report *report)
{
	SCOPED(cutter_deinit) struct cutter cutter = { .report = report };
	struct row_sum *sum;

	TRY(functions_by_name(report->index, report->plan.query.function, &cutter.wanted));
	vec_each(of_event, &report->sums) {
		TRY(vec_push(&cutter.event_of_row, of_event->key.event));
		of_event->shown = (uint32_t)cutter.event_of_row.count;
	}
	TRY(stacks_gather(&cutter.stacks, report));
	TRY(vec_resize(&cutter.cut, cutter.stacks.sums.count));
	TRY(stacks_visit(&cutter.stacks, report, cut_stack, &cutter));

	dict_clear(&report->sums);
	for (size_t i = 0; i < cutter.cut.count; i++) {
		if (!cutter.cut.at[i].group)
			continue;
		TRY(row_of(&cutter, i, &sum));
		weight_add(&sum->weight, cutter.cut.at[i].weight);
	}
	if (!report->sums.count)
		return explain_no_function(report->index, report->plan.query.function);
	TRY(tables_make(report));
	if (report->plan.graph.hidden)
		return NULL;
	for (size_t i = 0; i < cutter.cut.count; i++) {
		if (!cutter.cut.at[i].group)
			continue;
		TRY(row_of(&cutter, i, &sum));
		cutter.cut.at[i].group = cutter.cut.at[i].length ? sum->shown : 0;
	}
	return trees_grow(report, &cutter.cut);
}
