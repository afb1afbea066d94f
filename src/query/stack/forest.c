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
static struct pidx_error *weigh_zoom(const struct strands *strands, struct tables *tables)
{
	struct shown_row *row = tables->shown.at;

	row->root->total = (struct pidx_weight){ 0 };
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		vec_each(walker, &strands->workers[i].list.walkers)
			weight_add(&row->root->total, walker->weight);
	row->base = tree_weigh(tables->plan, row->root->total);
	return row->root->total.before || row->root->total.after
		       ? NULL
		       : error_no_match("no selected stack begins with the frames of the zoom");
}

struct pidx_error *trees_make(struct tables *tables, struct legend *legend)
{
	SCOPED(keeper_deinit)
	struct keeper keeper = { .strands.root_first = tables->plan->graph.root_first };

	TRY(stacks_gather(&keeper.stacks, legend, tables->grouping, tables->sums));
	TRY(zoom_init(&keeper.zoom, legend));
	TRY(stacks_visit(&keeper.stacks, keeper.strands.root_first, keep_stack, &keeper));
	strands_close(&keeper.strands);
	if (keeper.zoom.wanted.count)
		TRY(weigh_zoom(&keeper.strands, tables));
	return trees_grow(tables, legend, &keeper.strands);
}
