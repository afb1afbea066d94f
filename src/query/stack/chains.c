/* Trees as lists of whole chains, the heaviest first. */
#include "query/stack/trees.h"

/* Until its labels are joined, a chain has its last branch as its parent, and its place in the walk
 * as its child count. */
static int compare_chains(const void *first, const void *second, void *plan)
{
	const struct pidx_branch *a = first, *b = second;
	uint64_t weight_a = tree_weigh(plan, a->total), weight_b = tree_weigh(plan, b->total);

	return weight_a != weight_b ? COMPARE(weight_b, weight_a)
				    : COMPARE(a->child_count, b->child_count);
}

static struct pidx_error *join_labels(struct arena *arena, struct pidx_branch *chain)
{
	uint32_t *labels;

	for (const struct pidx_branch *above = chain->parent; above; above = above->parent)
		chain->length += above->length;
	TRY(arena_new(arena, &labels, chain->length));
	chain->labels = labels;
	labels += chain->length;
	for (const struct pidx_branch *above = chain->parent; above; above = above->parent)
		for (uint32_t i = above->length; i--;)
			*--labels = above->labels[i];
	return NULL;
}

static struct pidx_error *list_chains(void *context, unsigned worker, size_t item)
{
	const struct tables *tables = context;
	const struct plan *plan = tables->plan;
	const struct shown_row *row = &tables->shown.at[item];
	struct arena *arena = &tables->memory[worker].arena;
	SCOPED_VEC(struct pidx_branch) chains = { 0 };
	struct pidx_weight total = row->root->total;

	for (const struct pidx_branch *branch = row->root; branch;
	     branch = pidx_branch_next(branch))
		if (branch->self.samples && tree_keeps(plan, branch->self, row->base))
			TRY(vec_push(&chains,
				     (struct pidx_branch){ .child_count = (uint32_t)chains.count,
							   .parent = branch,
							   .total = branch->self,
							   .self = branch->self }));
	if (chains.count)
		qsort_r(chains.at, chains.count, sizeof(*chains.at), compare_chains, (void *)plan);
	if (plan->graph.print_limit && plan->graph.print_limit < chains.count)
		chains.count = plan->graph.print_limit;
	vec_each(chain, &chains) {
		TRY(join_labels(arena, chain));
		chain->parent = row->root;
		chain->child_count = 0;
	}
	*row->root = (struct pidx_branch){
		.child_count = (uint32_t)chains.count,
		.children = arena_copy(arena, chains.at, chains.count * sizeof(*chains.at)),
		.total = total,
	};
	return row->root->children ? NULL : error_no_memory();
}

struct pidx_error *chains_make(const struct tables *tables)
{
	return parallel_for(tables->plan->jobs, tables->shown.count, list_chains, (void *)tables);
}
