/* From the selected stacks to the trees of the rows that are shown. */
#include "query/stack/stacks.h"
#include "query/stack/trees.h"
#include "query/stack/zoom.h"

struct keeper {
	struct stacks stacks;
	struct zoom zoom;
	struct strands strands;
	struct keeping {
		_Alignas(64) size_t unchanged; /* steps, since the last stack that was kept */
		size_t depth; /* of the zoom's frames that the last stack began with */
		uint32_t head;
		vec_weight by_depth;
	} workers[PARALLEL_MAX];
};

static void keeper_deinit(struct keeper *keeper)
{
	stacks_deinit(&keeper->stacks);
	zoom_deinit(&keeper->zoom);
	strands_deinit(&keeper->strands);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		vec_deinit(&keeper->workers[i].by_depth);
}

static struct pidx_error *follow_zoom(const struct keeper *keeper, struct keeping *own,
				      uint32_t head, struct pidx_weight weight,
				      struct spelling spelling)
{
	bool root_first = keeper->strands.root_first;
	size_t same = root_first && head == own->head ? spelling.kept + (head != NO_HEAD) : 0;

	own->head = head;
	own->depth = zoom_depth(&keeper->zoom, head, spelling, root_first,
				same < own->depth ? same : own->depth);
	TRY(vec_resize(&own->by_depth, keeper->zoom.wanted.count + 1));
	weight_add(&own->by_depth.at[own->depth], weight);
	return NULL;
}

static struct pidx_error *keep_stack(void *context, unsigned worker, uint32_t group,
				     struct pidx_weight weight, struct spelling spelling)
{
	struct keeper *keeper = context;
	uint32_t head = keeper->stacks.labels.of_thread.count ? group : NO_HEAD;
	struct keeping *own = &keeper->workers[worker];

	if (keeper->zoom.wanted.count)
		TRY(follow_zoom(keeper, own, head, weight, spelling));
	spelling.kept = own->unchanged =
		spelling.kept < own->unchanged ? spelling.kept : own->unchanged;
	if (own->depth < keeper->zoom.wanted.count)
		return NULL;
	own->unchanged = spelling.count;
	return strands_add(&keeper->strands, worker, head == NO_HEAD ? group : 0, head, spelling,
			   weight);
}

/* The threshold is then a share of what the zoom leaves. */
static struct pidx_error *weigh_zoom(const struct keeper *keeper, struct tables *tables)
{
	struct shown_row *row = tables->shown.at;
	vec_weight *above = &tables->above_zoom;

	TRY(vec_resize(above, keeper->zoom.wanted.count + 1));
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		for (size_t depth = 0; depth < keeper->workers[i].by_depth.count; depth++)
			weight_add(&above->at[depth], keeper->workers[i].by_depth.at[depth]);
	for (size_t depth = above->count - 1; depth; depth--)
		weight_add(&above->at[depth - 1], above->at[depth]);
	row->root->total = above->at[--above->count];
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
		TRY(weigh_zoom(&keeper, tables));
	return trees_grow(tables, legend, &keeper.strands);
}
