/* From the selected stacks to the trees of the rows that are shown. */
#include "query/stack/light_leaves.h"
#include "query/stack/trees.h"
#include "query/stack/zoom.h"

struct keeper {
	struct stacks stacks;
	struct zoom zoom;
	struct strands strands;
	struct stubs stubs;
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
	stubs_deinit(&keeper->stubs);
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
	uint32_t head = head_of_group(&keeper->stacks.labels, group);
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

/* A walker on its way along the frames of the zoom, and how many of them it has passed. */
struct zoomer {
	struct walker walker;
	size_t depth;
};

/* Starts the walker's strand anew at the root, with the labels that have led to where it stands. */
static struct pidx_error *keep_zoomed(struct keeper *keeper, const vec_u32 *labels,
				      struct walker walker, walkers *out)
{
	size_t rest = (size_t)(walker.strand->labels + walker.strand->count - walker.next);
	struct strand *whole =
		arena_alloc(&keeper->strands.workers->arena, 1,
			    sizeof(*whole) + (labels->count + rest) * sizeof(uint32_t));

	if (!whole)
		return error_no_memory();
	whole->fork = walker.strand->fork;
	whole->total = walker.weight;
	whole->count = (uint32_t)(labels->count + rest);
	memcpy(whole->labels, labels->at, labels->count * sizeof(uint32_t));
	memcpy(whole->labels + labels->count, walker.next, rest * sizeof(uint32_t));
	return vec_push(out, walker_of_fork(whole, 0));
}

/* Leaves the stubs' stacks that begin with the zoom's frames. No other stub is opened. */
static struct pidx_error *zoom_stubs(struct keeper *keeper)
{
	const size_t wanted = keeper->zoom.wanted.count;
	vec_weight *by_depth = &keeper->workers->by_depth;
	SCOPED_VEC(struct zoomer) pending = { 0 };
	SCOPED(vec_deinit) vec_u32 labels = { 0 };

	TRY(vec_resize(by_depth, wanted + 1));
	TRY(vec_resize(&labels, wanted));
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		vec_each(walker, &keeper->strands.workers[i].list.walkers)
			TRY(vec_push(&pending, (struct zoomer){ *walker, 0 }));
		keeper->strands.workers[i].list.walkers.count = 0;
	}
	/* The deepest fork is taken first, so the labels above it are still its own. */
	while (pending.count) {
		struct zoomer own = pending.at[--pending.count];

		for (;; own.depth++) {
			if (walker_ends_stub(&own.walker))
				TRY(stubs_open(&keeper->stubs, 0, &own.walker));
			if (own.depth == wanted)
				break;
			for (struct strand *fork; (fork = walker_take_fork(&own.walker));)
				TRY(vec_push(&pending, (struct zoomer){ walker_of_fork(fork, 0),
									own.depth }));
			walker_settle(&own.walker, true);
			if (!own.walker.left ||
			    !zoom_fits(&keeper->zoom, *own.walker.next, own.depth))
				break;
			labels.at[own.depth] = walker_read(&own.walker, true);
		}
		weight_add(&by_depth->at[own.depth], own.walker.weight);
		if (own.depth == wanted)
			TRY(keep_zoomed(keeper, &labels, own.walker,
					&keeper->strands.workers->list.walkers));
	}
	return NULL;
}

/* Stacks are read only as far as the threshold lets the trees grow, where that can be known. */
static struct pidx_error *make_strands(struct keeper *keeper, const struct tables *tables,
				       struct tree_source *out)
{
	const struct plan *plan = tables->plan;
	bool root_first = plan->graph.root_first, zooms = keeper->zoom.wanted.count;
	bool may_skip = plan->graph.threshold > 0 && plan->graph.threshold <= 100 &&
			labels_follow_paths(&keeper->stacks.labels);

	*out = (struct tree_source){ .strands = &keeper->strands };
	if (may_skip && root_first) {
		out->stubs = &keeper->stubs;
		keeper->stubs.stacks = &keeper->stacks;
		keeper->stubs.strands = &keeper->strands;
		TRY(stubs_make(&keeper->stubs));
		return zooms ? zoom_stubs(keeper) : NULL;
	}
	/* Rows by function have left such stacks out already. */
	out->lacks_cut = may_skip && !zooms && !plan->has_key[PIDX_KEY_SYMBOL];
	if (out->lacks_cut)
		TRY(light_leaves_drop(&keeper->stacks, tables));
	return stacks_visit(&keeper->stacks, root_first, keep_stack, keeper);
}

struct pidx_error *trees_make(struct tables *tables, struct legend *legend)
{
	SCOPED(keeper_deinit)
	struct keeper keeper = { .strands.root_first = tables->plan->graph.root_first };
	struct tree_source source;

	TRY(stacks_gather(&keeper.stacks, legend, tables->grouping, tables->sums));
	TRY(zoom_init(&keeper.zoom, legend));
	TRY(make_strands(&keeper, tables, &source));
	strands_close(&keeper.strands);
	if (keeper.zoom.wanted.count)
		TRY(weigh_zoom(&keeper, tables));
	return trees_grow(tables, legend, source);
}
