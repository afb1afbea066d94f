/*
 * The callers or the callees of a function, as rows with trees. A stack is cut at the function's
 * outermost call for its callers, and at its innermost for its callees, so each counts once.
 */
#include "query/stack/neighbours.h"

#include "query/select/explain.h"
#include "query/select/path_filter.h"
#include "query/stack/stacks.h"
#include "query/stack/trees.h"

struct cutter {
	struct strands strands; /* their groups are events */
	struct knife {
		_Alignas(
			64) vec_u32 calls; /* the depths at which the last stack has the function */
		size_t kept;		   /* steps that have not changed since the last cut */
		size_t cut;
	} workers[PARALLEL_MAX];
	struct tables *tables;
	vec_bool wanted; /* by label */
	vec_u8 paths;	 /* a bit for each that may have such a label */
	struct stacks stacks;
};

static void cutter_deinit(struct cutter *cutter)
{
	stacks_deinit(&cutter->stacks);
	strands_deinit(&cutter->strands);
	vec_deinit(&cutter->wanted);
	vec_deinit(&cutter->paths);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		vec_deinit(&cutter->workers[i].calls);
}

static struct pidx_error *cut_stack(void *context, unsigned worker, uint32_t event,
				    struct pidx_weight weight, struct spelling spelling)
{
	struct cutter *cutter = context;
	struct knife *knife = &cutter->workers[worker];
	vec_u32 *calls = &knife->calls;
	struct spelling part;

	while (calls->count && calls->at[calls->count - 1] >= spelling.kept)
		calls->count--;
	for (size_t i = spelling.kept; i < spelling.count; i++)
		if (spelling.steps[i].label < cutter->wanted.count &&
		    cutter->wanted.at[spelling.steps[i].label])
			TRY(vec_push(calls, (uint32_t)i));
	knife->kept = spelling.kept < knife->kept ? spelling.kept : knife->kept;
	if (!calls->count)
		return NULL;
	size_t cut = calls->at[cutter->strands.root_first ? calls->count - 1 : 0];

	if (cutter->strands.root_first)
		part = (struct spelling){ spelling.steps + cut + 1, spelling.count - cut - 1,
					  cut == knife->cut && knife->kept > cut
						  ? knife->kept - cut - 1
						  : 0 };
	else
		part = (struct spelling){ spelling.steps, cut,
					  knife->kept < cut ? knife->kept : cut };
	part.kept = cutter->strands.root_first || part.kept < knife->cut ? part.kept : knife->cut;
	knife->cut = cut;
	knife->kept = spelling.count;
	return strands_add(&cutter->strands, worker, event, NO_HEAD, part, weight);
}

/* The walker's group goes from its event to the number of its sum. */
static struct pidx_error *add_to_row(struct cutter *cutter, struct walker *walker)
{
	struct tables *tables = cutter->tables;
	bool splits = cutter->stacks.splits_base;
	struct row_key key = { .event = walker->group >> splits, .function = ROW_OF_NO_FUNCTION };
	struct walker ahead = *walker;
	struct row_sum *sum;

	if (ahead.left)
		key.function =
			tables->index->tables
				.functions[legend_site(
						   cutter->stacks.labels.legend,
						   walker_read(&ahead, cutter->strands.root_first))
						   .function]
				.same_as;
	TRY(dict_get(tables->sums, &key, &sum));
	weight_add(splits && walker->group % 2 ? &sum->base : &sum->weight, walker->weight);
	walker->group = (uint32_t)(sum - tables->sums->at);
	return NULL;
}

/* An inlined copy counts as its function, unless the name tells them apart. */
static struct pidx_error *find_wanted(const struct legend *legend, vec_bool *wanted)
{
	const char *name = legend->plan->query.function;
	bool of_one_kind = name_is_of_one_kind(name);
	SCOPED(vec_deinit) vec_bool named = { 0 };

	TRY(functions_by_name(legend->index, name, &named));
	TRY(vec_resize(wanted, legend->first_address_label));
	for (uint32_t label = 0; named.count && label < wanted->count; label++) {
		uint32_t number = legend_site(legend, label).function;
		const struct index_function *function = &legend->index->tables.functions[number];

		wanted->at[label] =
			!function->unknown && named.at[of_one_kind ? number : function->same_as];
	}
	return NULL;
}

static struct pidx_error *find_paths(struct cutter *cutter)
{
	const struct labels *labels = &cutter->stacks.labels;
	SCOPED(vec_deinit) vec_bool frames = { 0 };

	/* Where frames are hidden, a stack may have a label that none of its frames has. */
	if (cutter->tables->index->underlying)
		return NULL;
	TRY(vec_resize(&frames, labels->only_label.count));
	for (size_t i = 0; i < frames.count; i++)
		for (uint32_t at = labels->first_step.at[i]; at < labels->first_step.at[i + 1];
		     at++)
			frames.at[i] |= cutter->wanted.at[labels->steps.at[at].label];
	TRY(paths_keep(cutter->tables->index, cutter->tables->plan, frames.at, true,
		       &cutter->paths));
	cutter->stacks.kept_paths = cutter->paths.at;
	return NULL;
}

struct pidx_error *neighbours_make(struct tables *tables, struct legend *legend)
{
	SCOPED(cutter_deinit)
	struct cutter cutter = { .tables = tables,
				 .stacks.splits_base = tables->plan->compares,
				 .strands.root_first =
					 tables->plan->query.view == PIDX_VIEW_CALLEES };
	struct strander *first = cutter.strands.workers, *end = first + tables->plan->jobs.count;

	TRY(labels_init(&cutter.stacks.labels, legend));
	TRY(find_wanted(legend, &cutter.wanted));
	TRY(find_paths(&cutter));
	TRY(stacks_gather(&cutter.stacks, legend, tables->grouping, NULL));
	TRY(stacks_visit(&cutter.stacks, true, cut_stack, &cutter));
	strands_close(&cutter.strands);

	dict_clear(tables->sums);
	for (struct strander *own = first; own < end; own++)
		vec_each(walker, &own->list.walkers)
			TRY(add_to_row(&cutter, walker));
	if (!tables->sums->count)
		return explain_no_function(tables->index, tables->plan->query.function);
	TRY(tables_make(tables));
	if (tables->plan->graph.hidden)
		return NULL;
	for (struct strander *own = first; own < end; own++)
		vec_each(walker, &own->list.walkers)
			walker->group =
				walker->left ? tables->sums->at[walker->group].shown - 1 : NO_TREE;
	return trees_grow(tables, legend, (struct tree_source){ .strands = &cutter.strands });
}
