/*
 * A tree grows from its root. The paths of a branch are hashed by their next label, each group
 * becomes a child, and a child below the threshold is dropped before any work is spent under it.
 * Branches are independent, so threads grow them apart and the tree is joined by pointers alone.
 */
#include "query/trees.h"

#include "query/stacks.h"

enum {
	/* The children of a branch with more paths than this are shared out among the threads. */
	LARGE_BRANCH = 4096,
	AHEAD = 24, /* paths, whose labels lie all over memory */
};

struct task {
	struct pidx_branch *branch;
	struct path *paths;
	size_t count;
	uint32_t depth; /* of the branch's first label */
	uint64_t base;
};

typedef VEC(struct task) tasks;

struct group {
	uint32_t label;
	size_t count, first;
	struct pidx_weight weight;
};

struct grower {
	_Alignas(64) tasks own, shared;
	VEC(struct group) groups;
	vec_u32 slots;
	VEC(struct path) moved;
	VEC(struct pidx_branch) chains;
};

struct forest {
	struct report *report;
	tasks round;
	struct grower workers[PARALLEL_MAX];
};

/* In a comparison, a branch is kept if it counts on either side. */
static uint64_t weigh(const struct plan *plan, struct pidx_weight weight)
{
	return plan->compares ? weight.before + weight.after : plan_weigh(plan, weight);
}

static void forest_deinit(struct forest *forest)
{
	vec_deinit(&forest->round);
	for (struct grower *grower = forest->workers; grower < forest->workers + PARALLEL_MAX;
	     grower++) {
		vec_deinit(&grower->own);
		vec_deinit(&grower->shared);
		vec_deinit(&grower->groups);
		vec_deinit(&grower->slots);
		vec_deinit(&grower->moved);
		vec_deinit(&grower->chains);
	}
}

/* The depth at which the paths part, or one of them ends. */
static uint32_t end_of_run(const struct task *task)
{
	const struct path *first = task->paths;
	uint32_t known = task->depth + (task->branch->parent != NULL), end = first->length;

	for (const struct path *path = first + 1; path < first + task->count && end > known;
	     path++) {
		uint32_t depth = known;

		while (depth < end && depth < path->length &&
		       path->labels[depth] == first->labels[depth])
			depth++;
		end = depth;
	}
	return end;
}

/* Group 0 holds the paths that end at this depth. */
static struct pidx_error *group_paths(struct grower *grower, const struct task *task,
				      uint32_t depth)
{
	unsigned bits = 65 - (unsigned)__builtin_clzll(task->count);
	size_t mask = ((size_t)1 << bits) - 1;

	grower->slots.count = grower->groups.count = 0;
	TRY(vec_resize(&grower->slots, mask + 1));
	TRY(vec_push(&grower->groups, (struct group){ 0 }));
	for (struct path *path = task->paths; path < task->paths + task->count; path++) {
		uint32_t number = 0;

		if (task->paths + task->count - path > AHEAD)
			__builtin_prefetch(path[AHEAD].labels + depth);
		if (path->length > depth) {
			uint32_t label = path->labels[depth];
			size_t slot = XXH3_64bits(&label, sizeof(label)) & mask;

			while ((number = grower->slots.at[slot]) &&
			       grower->groups.at[number].label != label)
				slot = (slot + 1) & mask;
			if (!number) {
				number = grower->slots.at[slot] = (uint32_t)grower->groups.count;
				TRY(vec_push(&grower->groups, (struct group){ .label = label }));
			}
		}
		path->group = number;
		grower->groups.at[number].count++;
		weight_add(&grower->groups.at[number].weight, path->weight);
	}
	return NULL;
}

static struct pidx_error *put_groups_together(struct grower *grower, const struct task *task)
{
	size_t end = 0;

	vec_each(group, &grower->groups) {
		end += group->count;
		group->first = end;
	}
	grower->moved.count = 0;
	TRY(vec_append(&grower->moved, task->paths, task->count));
	for (size_t i = task->count; i--;)
		task->paths[--grower->groups.at[grower->moved.at[i].group].first] =
			grower->moved.at[i];
	return NULL;
}

static int compare_groups(const void *first, const void *second, void *plan)
{
	const struct group *a = first, *b = second;
	uint64_t weight_a = weigh(plan, a->weight), weight_b = weigh(plan, b->weight);

	return weight_a != weight_b ? COMPARE(weight_b, weight_a) : COMPARE(a->label, b->label);
}

static bool is_list_of_chains(const struct plan *plan)
{
	return plan->graph.mode == PIDX_GRAPH_FLAT || plan->graph.mode == PIDX_GRAPH_FOLDED;
}

static bool reaches_threshold(const struct plan *plan, struct pidx_weight weight, uint64_t base)
{
	return 100 * (double)weigh(plan, weight) >= plan->graph.threshold * (double)base;
}

static size_t count_kept(const struct plan *plan, const struct task *task,
			 const struct group *groups, size_t count)
{
	uint64_t base = task->base;

	if (plan->graph.mode == PIDX_GRAPH_FRACTAL)
		base = weigh(plan, task->branch->total) - weigh(plan, task->branch->self);
	count = COUNT_BEFORE(groups, count, group, reaches_threshold(plan, group->weight, base));
	return plan->graph.print_limit && plan->graph.print_limit < count &&
			       !is_list_of_chains(plan)
		       ? plan->graph.print_limit
		       : count;
}

static struct pidx_error *grow_branch(struct forest *forest, unsigned worker, struct task task)
{
	struct plan *plan = &forest->report->plan;
	struct grower *grower = &forest->workers[worker];
	struct pidx_branch *branch = task.branch, *children;
	uint32_t end = end_of_run(&task);

	branch->labels = task.paths->labels + task.depth;
	branch->length = end - task.depth;
	branch->self = branch->total;
	if (task.count == 1)
		return NULL;
	TRY(group_paths(grower, &task, end));
	TRY(put_groups_together(grower, &task));
	struct group *groups = grower->groups.at + 1;

	branch->self = grower->groups.at[0].weight;
	qsort_r(groups, grower->groups.count - 1, sizeof(*groups), compare_groups, plan);
	branch->child_count = (uint32_t)count_kept(plan, &task, groups, grower->groups.count - 1);
	TRY(arena_new(&forest->report->memory[worker].arena, &children, branch->child_count));
	branch->children = children;
	for (size_t i = 0; i < branch->child_count; i++) {
		children[i] = (struct pidx_branch){ .parent = branch, .total = groups[i].weight };
		TRY(vec_push(task.count > LARGE_BRANCH ? &grower->shared : &grower->own,
			     (struct task){ &children[i], task.paths + groups[i].first,
					    groups[i].count, end, task.base }));
	}
	return NULL;
}

static struct pidx_error *run_task(void *context, unsigned worker, size_t item)
{
	struct forest *forest = context;
	tasks *own = &forest->workers[worker].own;

	TRY(grow_branch(forest, worker, forest->round.at[item]));
	while (own->count)
		TRY(grow_branch(forest, worker, own->at[--own->count]));
	return NULL;
}

static int compare_chains(const void *first, const void *second, void *plan)
{
	const struct pidx_branch *a = first, *b = second;
	uint64_t weight_a = weigh(plan, a->total), weight_b = weigh(plan, b->total);

	/* `child_count` holds the chain's place in the walk for now. */
	return weight_a != weight_b ? COMPARE(weight_b, weight_a)
				    : COMPARE(a->child_count, b->child_count);
}

/* For the flat and folded modes: each whole chain becomes a child of the root. */
static struct pidx_error *list_chains(void *context, unsigned worker, size_t item)
{
	struct forest *forest = context;
	struct plan *plan = &forest->report->plan;
	const struct shown_row *row = &forest->report->shown.at[item];
	struct grower *grower = &forest->workers[worker];

	struct pidx_weight total = row->root->total;

	grower->chains.count = 0;
	for (const struct pidx_branch *branch = row->root; branch;
	     branch = pidx_branch_next(branch)) {
		struct pidx_branch chain = {
			branch->labels,	     branch->length,	    (uint32_t)grower->chains.count,
			.parent = row->root, .total = branch->self, .self = branch->self
		};

		if (!branch->self.samples || !reaches_threshold(plan, branch->self, row->base))
			continue;
		/* A branch's labels lie within a path, after those of the branches above it. */
		for (const struct pidx_branch *above = branch->parent; above;
		     above = above->parent) {
			chain.labels -= above->length;
			chain.length += above->length;
		}
		TRY(vec_push(&grower->chains, chain));
	}
	if (grower->chains.count)
		qsort_r(grower->chains.at, grower->chains.count, sizeof(struct pidx_branch),
			compare_chains, plan);
	if (plan->graph.print_limit && plan->graph.print_limit < grower->chains.count)
		grower->chains.count = plan->graph.print_limit;
	vec_each(chain, &grower->chains)
		chain->child_count = 0;
	*row->root = (struct pidx_branch){
		.child_count = (uint32_t)grower->chains.count,
		.children = arena_copy(&forest->report->memory[worker].arena, grower->chains.at,
				       grower->chains.count * sizeof(struct pidx_branch)),
		.total = total,
	};
	return row->root->children ? NULL : error_no_memory();
}

static struct pidx_error *grow_all(struct forest *forest, unsigned jobs)
{
	while (forest->round.count) {
		TRY(parallel_for(jobs, forest->round.count, run_task, forest));
		forest->round.count = 0;
		for (struct grower *grower = forest->workers; grower < forest->workers + jobs;
		     grower++) {
			TRY(vec_append(&forest->round, grower->shared.at, grower->shared.count));
			grower->shared.count = 0;
		}
	}
	return is_list_of_chains(&forest->report->plan)
		       ? parallel_for(jobs, forest->report->shown.count, list_chains, forest)
		       : NULL;
}

struct pidx_error *trees_grow(struct report *report, const paths *all)
{
	SCOPED(forest_deinit) struct forest forest = { .report = report };
	SCOPED_VEC(size_t) ends = { 0 };
	SCOPED(vec_deinit) paths by_root = { 0 };

	/* Counted one place up, summed, and moved down as the paths are put in place. */
	TRY(vec_resize(&ends, report->shown.count + 2));
	vec_each(path, all)
		ends.at[path->group + 1]++;
	for (size_t i = 1; i < ends.count; i++)
		ends.at[i] += ends.at[i - 1];
	TRY(vec_reserve(&by_root, all->count + 1));
	vec_each(path, all)
		by_root.at[ends.at[path->group]++] = *path;
	for (size_t i = 0; i < report->shown.count; i++) {
		const struct shown_row *row = &report->shown.at[i];
		size_t count = ends.at[i + 1] - ends.at[i];

		if (count && (report->plan.graph.mode == PIDX_GRAPH_FRACTAL ||
			      reaches_threshold(&report->plan, row->root->total, row->base)))
			TRY(vec_push(&forest.round,
				     (struct task){ row->root, by_root.at + ends.at[i], count, 0,
						    row->base }));
	}
	return grow_all(&forest, all->count > LARGE_BRANCH ? report->plan.query.jobs : 1);
}

struct pidx_error *path_keep(struct report *report, unsigned worker, struct spelling spelling,
			     bool root_first, const uint32_t *thread, struct path *path)
{
	size_t count = spelling.count;
	uint32_t *labels;

	path->length = (uint32_t)count + (thread != NULL);
	TRY(arena_new(&report->memory[worker].arena, &labels, path->length));
	path->labels = labels;
	if (thread)
		*labels++ = *thread;
	for (size_t i = 0; root_first && i < count; i++)
		labels[i] = spelling.steps[i].label;
	for (size_t i = 0; !root_first && i < count; i++)
		labels[i] = spelling.steps[count - 1 - i].label;
	return NULL;
}

struct keeper {
	struct report *report;
	struct stacks stacks;
	paths kept;
};

static void keeper_deinit(struct keeper *keeper)
{
	stacks_deinit(&keeper->stacks);
	vec_deinit(&keeper->kept);
}

static struct pidx_error *keep_stack(void *context, unsigned worker, size_t number,
				     struct spelling spelling)
{
	struct keeper *keeper = context;
	const struct stack_sum *sum = &keeper->stacks.sums.at[number];
	const vec_u32 *threads = &keeper->stacks.labels.of_thread;

	keeper->kept.at[number] = (struct path){ .group = sum->key.row + 1, .weight = sum->weight };
	return path_keep(keeper->report, worker, spelling, keeper->report->plan.graph.root_first,
			 threads->count ? &threads->at[sum->key.thread] : NULL,
			 &keeper->kept.at[number]);
}

struct pidx_error *trees_make(struct report *report)
{
	SCOPED(keeper_deinit) struct keeper keeper = { .report = report };

	TRY(stacks_gather(&keeper.stacks, report));
	TRY(vec_reserve(&keeper.kept, keeper.stacks.sums.count));
	keeper.kept.count = keeper.stacks.sums.count;
	TRY(stacks_visit(&keeper.stacks, report, keep_stack, &keeper));
	return trees_grow(report, &keeper.kept);
}
