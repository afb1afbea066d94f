/*
 * A tree grows from its root. The walkers of a branch are grouped by their next label, each group
 * becomes a child, and a child below the threshold is dropped before any work is spent under it.
 * Branches are independent, so threads grow them apart and the tree is joined by pointers alone.
 */
#include "query/stack/trees.h"

#include "base/queue.h"

enum {
	AHEAD = 20,	    /* walkers, whose labels lie all over memory */
	FEW_GROUPS = 12,    /* are sorted by insertion */
	WORTH_SHARING = 64, /* walkers, or thousandths of a percent of the weight */
	SAMPLES_PER_JOB = 2000
};

struct task {
	struct pidx_branch *branch;
	struct walker *walkers; /* NULL while they lie on top of one of a grower's piles */
	size_t count;
	uint64_t base;
	uint32_t label; /* the first of a branch that has a parent; its walkers are past it */
	unsigned pile;
};

struct group {
	struct pidx_weight weight;
	uint32_t label, count;
};

struct grower {
	_Alignas(64) VEC(struct task) tasks;
	walkers piles[2]; /* a branch's walkers go from one to the other as they are grouped */
	VEC(struct group) groups;
	VEC(struct walker *) targets;
	uint32_t *group_of_label;
	vec_u32 run;
	struct stubs *stubs;
	unsigned worker;
};

struct forest {
	const struct tables *tables;
	size_t label_count;
	struct tree_source source;
	bool root_first;
	struct walker *by_row;
	struct queue queue;
	struct grower workers[PARALLEL_MAX];
};

/* The walkers of a root are not the task's own. */
static void task_deinit(struct task *task)
{
	if (task->branch->parent)
		free(task->walkers);
}

static void forest_deinit(struct forest *forest)
{
	for (struct task task; queue_take_leftover(&forest->queue, &task);)
		task_deinit(&task);
	queue_deinit(&forest->queue);
	free(forest->by_row);
	for (struct grower *grower = forest->workers; grower < forest->workers + PARALLEL_MAX;
	     grower++) {
		vec_deinit(&grower->tasks);
		vec_deinit(&grower->piles[0]);
		vec_deinit(&grower->piles[1]);
		vec_deinit(&grower->groups);
		vec_deinit(&grower->targets);
		vec_deinit(&grower->run);
		free(grower->group_of_label);
	}
}

/* The walkers of its forks go on the pile. */
static inline struct pidx_error *settle(const struct grower *grower, walkers *pile, size_t at,
					bool root_first)
{
	if (root_first && walker_ends_stub(&pile->at[at]))
		TRY(stubs_open(grower->stubs, grower->worker, &pile->at[at]));
	for (struct strand *fork; root_first && (fork = walker_take_fork(&pile->at[at]));)
		TRY(vec_push(pile, walker_of_fork(fork, 0)));
	walker_settle(&pile->at[at], root_first);
	return NULL;
}

/*
 * A walker from the leaf goes on to its next strand at once, and fetches what it will need there.
 * That comes while the other walkers are read, however few they are.
 */
static inline void settle_early(struct walker *walker)
{
	walker_settle(walker, false);
	__builtin_prefetch(walker->next - 1);
	__builtin_prefetch(walker->strand);
}

static inline void fetch_ahead(const struct walker *walker, bool root_first)
{
	if (walker->left)
		__builtin_prefetch(walker->next - !root_first);
	if (walker->left <= !root_first)
		__builtin_prefetch(walker->strand);
}

/* Reads a label from each walker. Group 0 holds those that have ended. */
static inline __attribute__((always_inline)) struct pidx_error *
read_labels(struct grower *grower, walkers *pile, size_t first, bool root_first)
{
	grower->groups.count = 0;
	TRY(vec_push(&grower->groups, (struct group){ 0 }));
	for (size_t i = first; i < pile->count; i++) {
		uint32_t number = 0;

		if (i + AHEAD < pile->count)
			fetch_ahead(&pile->at[i + AHEAD], root_first);
		if (!pile->at[i].left)
			TRY(settle(grower, pile, i, root_first));
		struct walker *walker = &pile->at[i];

		if (walker->left) {
			uint32_t label = walker_read(walker, root_first);

			if (!root_first && !walker->left)
				settle_early(walker);
			number = grower->group_of_label[label];
			if (!number) {
				number = grower->group_of_label[label] =
					(uint32_t)grower->groups.count;
				TRY(vec_push(&grower->groups, (struct group){ .label = label }));
			}
		}
		walker->group = number;
		grower->groups.at[number].count++;
		weight_add(&grower->groups.at[number].weight, walker->weight);
	}
	return NULL;
}

/*
 * Reads on until the walkers part, or one of them ends. The groups are those at that depth. Those
 * of a branch that lacks some have parted already.
 */
static struct pidx_error *read_run(struct grower *grower, walkers *pile, size_t first,
				   bool root_first, bool lacks_some)
{
	for (;;) {
		struct walker *lone = &pile->at[first];

		if (pile->count == first + 1 && !lacks_some) {
			TRY(vec_reserve(&grower->run, lone->left));
			while (lone->left)
				grower->run.at[grower->run.count++] = walker_read(lone, root_first);
		}
		TRY(root_first ? read_labels(grower, pile, first, true)
			       : read_labels(grower, pile, first, false));
		if (grower->groups.count != 2 || grower->groups.at[0].count || lacks_some)
			return NULL;
		grower->group_of_label[grower->groups.at[1].label] = 0;
		TRY(vec_push(&grower->run, grower->groups.at[1].label));
	}
}

static inline int compare_groups(const void *first, const void *second, void *plan)
{
	const struct group *a = first, *b = second;
	uint64_t weight_a = tree_weigh(plan, a->weight), weight_b = tree_weigh(plan, b->weight);

	return weight_a != weight_b ? COMPARE(weight_b, weight_a) : COMPARE(a->label, b->label);
}

static void sort_groups(const struct plan *plan, struct group *groups, size_t count)
{
	if (count > FEW_GROUPS)
		qsort_r(groups, count, sizeof(*groups), compare_groups, (void *)plan);
	for (size_t i = 1; count <= FEW_GROUPS && i < count; i++) {
		struct group moved = groups[i];
		size_t to = i;

		for (; to && compare_groups(&moved, &groups[to - 1], (void *)plan) < 0; to--)
			groups[to] = groups[to - 1];
		groups[to] = moved;
	}
}

static bool is_list_of_chains(const struct plan *plan)
{
	return plan->graph.mode == PIDX_GRAPH_FLAT || plan->graph.mode == PIDX_GRAPH_FOLDED;
}

/* Puts those that become children first, in their order, and counts them. */
static size_t choose_groups(const struct plan *plan, const struct task *task, struct grower *grower)
{
	struct group *groups = grower->groups.at + 1;
	uint64_t base = task->base;
	size_t kept = 0;

	if (plan->graph.mode == PIDX_GRAPH_FRACTAL)
		base = tree_weigh(plan, task->branch->total) - tree_weigh(plan, task->branch->self);
	for (size_t i = 0; i + 1 < grower->groups.count; i++) {
		struct group group = groups[i];

		if (!tree_keeps(plan, group.weight, base))
			continue;
		groups[i] = groups[kept];
		groups[kept++] = group;
	}
	sort_groups(plan, groups, kept);
	return plan->graph.print_limit && plan->graph.print_limit < kept && !is_list_of_chains(plan)
		       ? plan->graph.print_limit
		       : kept;
}

/* Moves the walkers of the first `kept` groups to the other pile, the first group's on top. */
static struct pidx_error *move_walkers(struct grower *grower, const struct task *task, size_t first,
				       size_t kept)
{
	walkers *from = &grower->piles[task->pile], *to = &grower->piles[!task->pile];

	grower->targets.count = 0;
	TRY(vec_reserve(&grower->targets, grower->groups.count));
	TRY(vec_reserve(to, from->count - first));
	struct walker **targets = grower->targets.at;

	targets[0] = NULL;
	for (size_t i = grower->groups.count; --i;) {
		const struct group *group = &grower->groups.at[i];

		targets[grower->group_of_label[group->label]] =
			i <= kept ? to->at + to->count : NULL;
		to->count += i <= kept ? group->count : 0;
		grower->group_of_label[group->label] = 0;
	}
	for (const struct walker *walker = from->at + first;
	     kept && walker < from->at + from->count; walker++)
		if (targets[walker->group])
			*targets[walker->group]++ = *walker;
	from->count = first;
	return NULL;
}

static bool lacks_walkers(const struct forest *forest, const struct task *task)
{
	struct pidx_weight rest = task->branch->total;

	if (!forest->source.lacks_cut || task->branch->parent)
		return false;
	for (size_t i = 0; i < task->count; i++)
		weight_take(&rest, task->walkers[i].weight);
	return rest.samples || rest.period;
}

static struct pidx_error *grow_branch(struct forest *forest, unsigned worker,
				      const struct task *task)
{
	struct grower *grower = &forest->workers[worker];
	struct arena *arena = &forest->tables->memory[worker].arena;
	size_t first = grower->piles[task->pile].count - task->count;
	struct pidx_branch *branch = task->branch, *children;

	TRY(plan_may_go_on(forest->tables->plan));
	grower->run.count = 0;
	if (branch->parent)
		TRY(vec_push(&grower->run, task->label));
	TRY(read_run(grower, &grower->piles[task->pile], first, forest->root_first,
		     lacks_walkers(forest, task)));
	branch->length = (uint32_t)grower->run.count;
	branch->labels = arena_copy(arena, grower->run.at, grower->run.count * sizeof(uint32_t));
	branch->self = grower->groups.at[0].weight;
	branch->child_count = (uint32_t)choose_groups(forest->tables->plan, task, grower);
	TRY(branch->labels ? move_walkers(grower, task, first, branch->child_count)
			   : error_no_memory());
	if (!branch->child_count)
		return NULL;
	TRY(arena_new(arena, &children, branch->child_count));
	branch->children = children;
	for (size_t i = branch->child_count; i--;) {
		const struct group *group = &grower->groups.at[i + 1];

		children[i] = (struct pidx_branch){ .parent = branch, .total = group->weight };
		TRY(vec_push(&grower->tasks,
			     (struct task){ &children[i], NULL, group->count, task->base,
					    group->label, !task->pile }));
	}
	return NULL;
}

static bool is_worth_sharing(const struct forest *forest, const struct task *task)
{
	return task->count >= WORTH_SHARING ||
	       (forest->root_first && tree_weigh(forest->tables->plan, task->branch->total) >
					      task->base / 100000 * WORTH_SHARING);
}

static struct pidx_error *share_task(struct forest *forest, walkers *pile, struct task task)
{
	pile->count -= task.count;
	task.walkers = reallocarray(NULL, task.count, sizeof(*task.walkers));
	if (!task.walkers)
		return error_no_memory();
	memcpy(task.walkers, pile->at + pile->count, task.count * sizeof(*task.walkers));
	struct pidx_error *error = queue_put(&forest->queue, &task);

	if (error)
		task_deinit(&task);
	return error;
}

static struct pidx_error *run_task(void *context, unsigned worker, void *item)
{
	struct forest *forest = context;
	struct grower *grower = &forest->workers[worker];
	SCOPED(task_deinit) struct task given = *(struct task *)item;

	if (!grower->group_of_label &&
	    !(grower->group_of_label = calloc(forest->label_count, sizeof(uint32_t))))
		return error_no_memory();
	grower->stubs = forest->source.stubs;
	grower->worker = worker;
	TRY(vec_append(&grower->piles[given.pile], given.walkers, given.count));
	TRY(grow_branch(forest, worker, &given));
	while (grower->tasks.count) {
		struct task task = grower->tasks.at[--grower->tasks.count];

		if (grower->tasks.count && is_worth_sharing(forest, &task) &&
		    queue_wants_more(&forest->queue))
			TRY(share_task(forest, &grower->piles[task.pile], task));
		else
			TRY(grow_branch(forest, worker, &task));
	}
	return NULL;
}

/* Sets the end of each row's walkers. */
static struct pidx_error *sort_by_row(struct forest *forest, struct strands *strands, size_t *ends)
{
	struct strander *last = strands->workers + forest->tables->plan->jobs.count;
	size_t count = 0;

	for (const struct strander *own = strands->workers; own < last; own++)
		vec_each(walker, &own->list.walkers)
			if (walker->group != NO_TREE)
				ends[walker->group]++;
	for (size_t i = 0; i < forest->tables->shown.count; i++) {
		count += ends[i];
		ends[i] = count - ends[i];
	}
	forest->by_row = reallocarray(NULL, count + 1, sizeof(*forest->by_row));
	if (!forest->by_row)
		return error_no_memory();
	prefer_huge_pages(forest->by_row, count * sizeof(*forest->by_row));
	for (struct strander *own = strands->workers; own < last; own++) {
		vec_each(walker, &own->list.walkers)
			if (walker->group != NO_TREE)
				forest->by_row[ends[walker->group]++] = *walker;
		vec_deinit(&own->list.walkers);
	}
	return NULL;
}

struct pidx_error *trees_grow(const struct tables *tables, const struct legend *legend,
			      struct tree_source source)
{
	SCOPED(forest_deinit)
	struct forest forest = { .tables = tables,
				 .label_count = legend_count(legend),
				 .source = source,
				 .root_first = source.strands->root_first };
	SCOPED_VEC(size_t) ends = { 0 };
	uint64_t samples = 0;

	queue_init(&forest.queue, sizeof(struct task));
	TRY(vec_resize(&ends, tables->shown.count + 2));
	TRY(sort_by_row(&forest, source.strands, ends.at + 1));
	/* The last that is put is taken first, and that is the heaviest row. */
	for (size_t i = tables->shown.count; i--;) {
		const struct shown_row *row = &tables->shown.at[i];
		struct task task = { row->root, forest.by_row + ends.at[i],
				     ends.at[i + 1] - ends.at[i], .base = row->base };

		if (!task.count || !tree_may_grow(tables->plan, row))
			continue;
		samples += (tables->plan->compares ? row->row->weight : row->root->total).samples;
		TRY(queue_put(&forest.queue, &task));
	}
	TRY(queue_run(&forest.queue, jobs_if(samples >= SAMPLES_PER_JOB, tables->plan->jobs),
		      run_task, &forest));
	return is_list_of_chains(tables->plan) ? chains_make(tables) : NULL;
}
