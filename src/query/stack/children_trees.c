/*
 * --children with a tree under each row. As in perf, a stack goes whole into the tree of its leaf's
 * row. For each other row that it passes through, it is cut at the first step of that row in the
 * tree's order: the outermost when trees go from callers to callees, and else the innermost.
 */
#include "query/stack/children.h"
#include "query/stack/trees.h"

/* The stacks that one thread has cut in one way for one row. */
struct lane {
	struct strand_list list;
	uint64_t last_stack; /* its number among those that the thread has visited */
	size_t last_start;
};

/* What a thread knows of a code key. */
struct key_state {
	uint32_t group_plus_one; /* that `shown` holds for */
	uint32_t shown;		 /* as in struct row_sum; 0 if the row gets no tree */
	uint64_t last_stack;	 /* that has been cut for it */
};

struct cutter {
	_Alignas(64) VEC(struct step) steps; /* of the stack in hand, as a tree draws them */
	vec_u32 code_keys;		     /* of each of those */
	vec_u64 changed_by; /* for each, the number of the last stack that did not share it */
	uint64_t stack_number;
	VEC(struct key_state) keys;
	DICT(struct numbered_lane {
		uint32_t key; /* the row's number doubled, plus one for whole stacks */
		struct lane lane;
	}) lanes;
};

struct cutting {
	const struct tables *tables;
	struct step_rows rows;
	struct strands strands;
	struct cutter workers[PARALLEL_MAX];
};

static void cutting_deinit(struct cutting *cutting)
{
	step_rows_deinit(&cutting->rows);
	strands_deinit(&cutting->strands);
	for (struct cutter *own = cutting->workers; own < cutting->workers + PARALLEL_MAX; own++) {
		vec_each(numbered, &own->lanes)
			strand_list_deinit(&numbered->lane.list);
		dict_deinit(&own->lanes);
		vec_deinit(&own->steps);
		vec_deinit(&own->code_keys);
		vec_deinit(&own->changed_by);
		vec_deinit(&own->keys);
	}
}

static struct pidx_error *take_stack(const struct step_rows *rows, struct cutter *own,
				     struct spelling spelling)
{
	own->stack_number++;
	own->steps.count = own->code_keys.count = own->changed_by.count = spelling.kept;
	for (size_t i = spelling.kept; i < spelling.count; i++) {
		struct step step = spelling.steps[i];

		TRY(vec_push(&own->code_keys, rows->code_key_of_label.at[step.label]));
		TRY(vec_push(&own->changed_by, own->stack_number));
		step.label = labels_drawn_as(&rows->stacks.labels, step.label);
		TRY(vec_push(&own->steps, step));
	}
	return NULL;
}

static uint32_t find_shown(const struct cutting *cutting, uint32_t group, uint32_t code_key)
{
	const struct tables *tables = cutting->tables;
	struct row_key key = step_rows_key(&cutting->rows, group, code_key);
	const struct row_sum *sum = dict_find(tables->sums, &key);

	return sum && sum->shown && tree_may_grow(tables->plan, &tables->shown.at[sum->shown - 1])
		       ? sum->shown
		       : 0;
}

/* Adds the steps from `start` to before `end` to a row's tree. */
static struct pidx_error *add_part(struct cutting *cutting, unsigned worker, uint32_t row,
				   size_t start, size_t end, struct pidx_weight weight)
{
	struct cutter *own = &cutting->workers[worker];
	uint32_t key = 2 * row + (end - start == own->steps.count);
	struct numbered_lane *numbered;

	TRY(dict_get(&own->lanes, &key, &numbered));
	struct lane *lane = &numbered->lane;
	size_t unchanged =
		COUNT_BEFORE(own->changed_by.at, end, number, *number <= lane->last_stack);
	size_t kept = start == lane->last_start && unchanged > start ? unchanged - start : 0;
	struct spelling part = { own->steps.at + start, end - start,
				 kept < lane->list.last.count ? kept : lane->list.last.count };

	lane->last_stack = own->stack_number;
	lane->last_start = start;
	return strands_add_to(&cutting->strands, worker, &lane->list, row, part, weight);
}

static struct pidx_error *cut_stack(void *context, unsigned worker, uint32_t group,
				    struct pidx_weight weight, struct spelling spelling)
{
	struct cutting *cutting = context;
	struct cutter *own = &cutting->workers[worker];
	bool root_first = cutting->strands.root_first;
	size_t count = spelling.count;

	TRY(vec_resize(&own->keys, cutting->rows.code_keys.count));
	TRY(take_stack(&cutting->rows, own, spelling));
	for (size_t i = 0; i < count; i++) {
		size_t at = root_first ? i : count - 1 - i;
		uint32_t code_key = own->code_keys.at[at];
		struct key_state *state = &own->keys.at[code_key];

		if (state->last_stack == own->stack_number)
			continue;
		state->last_stack = own->stack_number;
		if (state->group_plus_one != group + 1)
			state->shown = find_shown(cutting, group, code_key);
		state->group_plus_one = group + 1;
		if (!state->shown)
			continue;
		bool is_leaf = code_key == own->code_keys.at[count - 1];

		TRY(add_part(cutting, worker, state->shown - 1, root_first && !is_leaf ? at : 0,
			     root_first ? count : at + 1, weight));
	}
	return NULL;
}

struct pidx_error *children_trees_make(struct tables *tables, struct legend *legend)
{
	SCOPED(cutting_deinit)
	struct cutting cutting = { .tables = tables,
				   .rows.stacks.keeps_sums = true,
				   .strands.root_first = tables->plan->graph.root_first };

	TRY(step_rows_init(&cutting.rows, tables, legend));
	TRY(children_count(&cutting.rows, tables));
	TRY(tables_make(tables));
	vec_each(shown, &tables->shown)
		shown->root->total = shown->row->other;
	cutting.rows.stacks.keeps_sums = false;
	TRY(stacks_visit(&cutting.rows.stacks, true, cut_stack, &cutting));
	for (unsigned worker = 0; worker < PARALLEL_MAX; worker++)
		vec_each(numbered, &cutting.workers[worker].lanes)
			TRY(strands_adopt(&cutting.strands, worker, &numbered->lane.list));
	strands_close(&cutting.strands);
	return trees_grow(tables, legend, (struct tree_source){ .strands = &cutting.strands });
}
