#include "query/stacks.h"

enum {
	BATCH = 2048
};

struct gatherer {
	_Alignas(64) DICT(struct stack_sum) sums;
	VEC(struct stack_sum) all;
	vec_u64 aside;
};

struct gathering {
	const struct report *report;
	bool by_thread;
	struct gatherer workers[PARALLEL_MAX];
};

struct visiting {
	const struct stacks *stacks;
	const struct report *report;
	stack_visitor *visit;
	void *context;
	struct speller spellers[PARALLEL_MAX];
};

void stacks_deinit(struct stacks *stacks)
{
	labels_deinit(&stacks->labels);
	vec_deinit(&stacks->sums);
	vec_deinit(&stacks->aside);
}

static void gathering_deinit(struct gathering *gathering)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		dict_deinit(&gathering->workers[i].sums);
		vec_deinit(&gathering->workers[i].all);
		vec_deinit(&gathering->workers[i].aside);
	}
}

static struct pidx_weight weight_for_tree(const struct report *report, const struct picked *picked,
					  size_t row)
{
	struct pidx_weight weight = row_weight(&picked->block, row);

	if (!report->index->compares)
		return weight;
	uint64_t value = plan_weigh(&report->plan, weight);
	return (struct pidx_weight){ .before = picked->part->is_base ? value : 0,
				     .after = picked->part->is_base ? 0 : value };
}

/* Stacks that recur do so soon, so a small table finds most of them, and it stays in the cache. */
static struct pidx_error *gather_block(void *context, unsigned number, const struct picked *picked)
{
	struct gathering *gathering = context;
	const struct report *report = gathering->report;
	struct gatherer *worker = &gathering->workers[number];
	const struct block *block = &picked->block;

	for (size_t i = 0; i < picked->count; i++) {
		size_t row = picked->rows[i], aside = worker->aside.count;
		const struct row_sum *of_row;

		TRY(grouping_find(&report->grouping, &report->sums, block, row, &of_row));
		if (!of_row || !of_row->shown)
			continue;
		struct stack_sum wanted = { .key = { .row = of_row->shown - 1,
						     .stack = (uint32_t)block_at(
							     block, COLUMN_STACK, row) } },
				 *sum;

		if (gathering->by_thread)
			wanted.key.thread = (uint32_t)block_at(block, COLUMN_THREAD, row);
		if (report->plan.graph.key == BY_ADDRESS)
			TRY(speller_copy_aside(report->index, block, row, &worker->aside));
		wanted.key.aside = worker->aside.count > aside ? (uint32_t)aside + 1 : 0;
		TRY(dict_get(&worker->sums, &wanted.key, &sum));
		weight_add(&sum->weight, weight_for_tree(report, picked, row));
	}
	if (worker->sums.count < 2 * BLOCK_ROWS)
		return NULL;
	TRY(vec_append(&worker->all, worker->sums.at, worker->sums.count));
	dict_clear(&worker->sums);
	return NULL;
}

struct pidx_error *stacks_gather(struct stacks *stacks, struct report *report)
{
	SCOPED(gathering_deinit) struct gathering gathering = { .report = report };
	struct gatherer *end = gathering.workers + report->plan.query.jobs;
	size_t count = 0;

	TRY(labels_init(&stacks->labels, report));
	gathering.by_thread = stacks->labels.of_thread.count;
	TRY(selection_scan(&report->selection,
			   report->plan.graph.key == BY_ADDRESS ||
				   grouping_needs_each_sample(&report->grouping),
			   gather_block, &gathering));
	for (const struct gatherer *worker = gathering.workers; worker < end; worker++)
		count += worker->all.count + worker->sums.count;
	TRY(vec_reserve(&stacks->sums, count));
	for (const struct gatherer *worker = gathering.workers; worker < end; worker++) {
		size_t first = stacks->sums.count;

		TRY(vec_append(&stacks->sums, worker->all.at, worker->all.count));
		TRY(vec_append(&stacks->sums, worker->sums.at, worker->sums.count));
		for (size_t i = first; stacks->aside.count && i < stacks->sums.count; i++)
			stacks->sums.at[i].key.aside +=
				stacks->sums.at[i].key.aside ? (uint32_t)stacks->aside.count : 0;
		TRY(vec_append(&stacks->aside, worker->aside.at, worker->aside.count));
	}
	TRY(speller_list_aside(report, &stacks->aside));
	report->public.label_count += report->addresses.count;
	return NULL;
}

static void visiting_deinit(struct visiting *visiting)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		speller_deinit(&visiting->spellers[i]);
}

static struct pidx_error *visit_batch(void *context, unsigned worker, size_t batch)
{
	struct visiting *visiting = context;
	const struct stacks *stacks = visiting->stacks;
	struct spelling spelling;

	for (size_t i = batch * BATCH; i < (batch + 1) * BATCH && i < stacks->sums.count; i++) {
		const struct stack_sum *sum = &stacks->sums.at[i];

		TRY(speller_spell(&visiting->spellers[worker], visiting->report, &stacks->labels,
				  sum->key.stack,
				  sum->key.aside ? &stacks->aside.at[sum->key.aside - 1] : NULL,
				  &spelling));
		TRY(visiting->visit(visiting->context, worker, i, spelling));
	}
	return NULL;
}

struct pidx_error *stacks_visit(const struct stacks *stacks, const struct report *report,
				stack_visitor *visit, void *context)
{
	SCOPED(visiting_deinit)
	struct visiting visiting = {
		.stacks = stacks, .report = report, .visit = visit, .context = context
	};

	return parallel_for(report->plan.query.jobs, (stacks->sums.count + BATCH - 1) / BATCH,
			    visit_batch, &visiting);
}
