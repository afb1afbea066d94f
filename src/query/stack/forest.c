/* From the selected stacks to the trees of the rows that are shown. */
#include "query/stack/stacks.h"
#include "query/stack/trees.h"
#include "query/stack/zoom.h"

struct keeper {
	struct stacks stacks;
	struct zoom zoom;
	struct strands strands;
	struct {
		_Alignas(64) size_t unchanged; /* steps, since the last stack that was kept */
	} workers[PARALLEL_MAX];
};

static void keeper_deinit(struct keeper *keeper)
{
	stacks_deinit(&keeper->stacks);
	zoom_deinit(&keeper->zoom);
	strands_deinit(&keeper->strands);
}

static struct pidx_error *keep_stack(void *context, unsigned worker, uint32_t group,
				     struct pidx_weight weight, struct spelling spelling)
{
	struct keeper *keeper = context;
	uint32_t head = keeper->stacks.labels.of_thread.count ? group : NO_HEAD;
	size_t *unchanged = &keeper->workers[worker].unchanged;

	spelling.kept = *unchanged = spelling.kept < *unchanged ? spelling.kept : *unchanged;
	if (!zoom_holds(&keeper->zoom, head, spelling, keeper->strands.root_first))
		return NULL;
	*unchanged = spelling.count;
	return strands_add(&keeper->strands, worker, head == NO_HEAD ? group : 0, head, spelling,
			   weight);
}

/* The threshold is then a share of what the zoom leaves. */
static struct pidx_error *weigh_zoom(const struct strands *strands, struct report *report)
{
	struct shown_row *row = report->tables.shown.at;

	row->root->total = (struct pidx_weight){ 0 };
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		vec_each(walker, &strands->workers[i].list.walkers)
			weight_add(&row->root->total, walker->weight);
	row->base = tree_weigh(&report->plan, row->root->total);
	return row->root->total.before || row->root->total.after
		       ? NULL
		       : error_no_match("no selected stack begins with the frames of the zoom");
}

struct pidx_error *trees_make(struct report *report)
{
	SCOPED(keeper_deinit)
	struct keeper keeper = { .strands.root_first = report->plan.graph.root_first };

	TRY(stacks_gather(&keeper.stacks, report, &report->sums));
	TRY(zoom_init(&keeper.zoom, report));
	TRY(stacks_visit(&keeper.stacks, report, keeper.strands.root_first, keep_stack, &keeper));
	strands_close(&keeper.strands);
	if (keeper.zoom.wanted.count)
		TRY(weigh_zoom(&keeper.strands, report));
	return trees_grow(report, &keeper.strands);
}
