#include "query/table/row_names.h"

struct namer {
	const struct plan *plan;
	size_t thread_count;
	vec_u64 weights[PARALLEL_MAX]; /* by thread */
};

struct best_name {
	int32_t key; /* the pid or the tid */
	bool is_main;
	uint64_t weight;
	const char *comm;
};

typedef DICT(struct best_name) best_names;

struct pidx_error *rows_name_functions(struct tables *tables, const struct exact_names *names)
{
	/* Other rows count a function's inlined copies too. */
	bool of_calls = !tables->plan->view->of_neighbours &&
			tables->plan->query.inlining == PIDX_INLINE_IN_STACKS;
	SCOPED_TEXT name = { 0 };

	vec_each(shown, &tables->shown) {
		if (shown->function == ROW_OF_NO_FUNCTION ||
		    tables->index->tables.functions[shown->function].unknown)
			continue;
		exact_name(names, shown->function, of_calls, &name);
		TRY(text_check(&name));
		TRY(arena_printf(tables->arena, &shown->row->exact_name, "%s", text_string(&name)));
	}
	return NULL;
}

static void namer_deinit(struct namer *namer)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		vec_deinit(&namer->weights[i]);
}

static struct pidx_error *weigh_threads(void *context, unsigned worker, const struct picked *picked)
{
	struct namer *namer = context;
	vec_u64 *weights = &namer->weights[worker];

	TRY(vec_resize(weights, namer->thread_count));
	for (const uint16_t *row = picked->rows; row < picked->rows + picked->count; row++)
		weights->at[block_at(&picked->block, COLUMN_THREAD, *row)] +=
			plan_weigh(namer->plan, row_weight(&picked->block, *row));
	return NULL;
}

static bool is_better(const struct best_name *name, const struct best_name *than)
{
	if (name->is_main != than->is_main)
		return name->is_main;
	return name->weight != than->weight ? name->weight > than->weight
					    : strcmp(name->comm, than->comm) < 0;
}

static struct pidx_error *choose_names(const struct namer *namer, const struct pidx_index *index,
				       best_names *names)
{
	for (size_t i = 0; i < namer->thread_count; i++) {
		const struct index_thread *thread = &index->tables.threads[i];
		struct best_name name = { namer->plan->has_key[PIDX_KEY_TID] ? thread->tid
									     : thread->pid,
					  thread->pid == thread->tid,
					  .comm = index_string(index, thread->comm) };
		struct best_name *best;

		for (size_t worker = 0; worker < PARALLEL_MAX; worker++)
			name.weight +=
				namer->weights[worker].count ? namer->weights[worker].at[i] : 0;
		TRY(dict_get(names, &name.key, &best));
		if (!best->comm || is_better(&name, best))
			*best = name;
	}
	return NULL;
}

struct pidx_error *rows_name_threads(struct tables *tables)
{
	SCOPED(namer_deinit)
	struct namer namer = { .plan = tables->plan,
			       .thread_count = index_count(tables->index, ARRAY_THREADS) };
	SCOPED(dict_deinit) best_names names = { 0 };

	TRY(selection_scan(tables->grouping->selection, false, weigh_threads, &namer));
	TRY(choose_names(&namer, tables->index, &names));
	vec_each(shown, &tables->shown) {
		struct pidx_row *row = shown->row;
		const struct best_name *best = dict_find(
			&names, tables->plan->has_key[PIDX_KEY_TID] ? &row->tid : &row->pid);

		row->comm = best ? best->comm : row->comm;
	}
	return NULL;
}
