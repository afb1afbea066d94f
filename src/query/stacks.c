#include "query/stacks.h"

#include "base/sort.h"

struct gatherer {
	_Alignas(64) DICT(struct stack_sum) sums;
	vec_u64 aside;
};

struct gathering {
	const struct report *report;
	struct gatherer workers[PARALLEL_MAX];
};

void stacks_deinit(struct stacks *stacks)
{
	vec_deinit(&stacks->sums);
	vec_deinit(&stacks->first_of_root);
	vec_deinit(&stacks->aside);
}

static void gathering_deinit(struct gathering *gathering)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		dict_deinit(&gathering->workers[i].sums);
		vec_deinit(&gathering->workers[i].aside);
	}
}

/* The stack says how many addresses the sample has aside. */
static struct pidx_error *copy_aside(struct pidx_index *index, const struct block *block,
				     size_t row, vec_u64 *out, uint32_t *at)
{
	uint64_t next = block_at(block, COLUMN_ASIDE, row);
	struct index_node node = { .parent = (uint32_t)block_at(block, COLUMN_STACK, row) };

	if (!next--)
		return NULL;
	TRY(vec_push(out, 0));
	*at = (uint32_t)out->count;
	while (node.parent) {
		TRY(index_node(index, node.parent, &node));
		if ((index->tables.frames[node.frame].flags & (FRAME_ASIDE | FRAME_REPEAT)) !=
		    FRAME_ASIDE)
			continue;
		if (next >= block->aside_count)
			return index_damaged(index, "a sample lacks addresses");
		TRY(vec_push(out, column_at(&block->aside, next++)));
		out->at[*at - 1]++;
	}
	return NULL;
}

static struct pidx_error *gather_block(void *context, unsigned number, const struct picked *picked)
{
	struct gathering *gathering = context;
	const struct report *report = gathering->report;
	struct gatherer *worker = &gathering->workers[number];
	const struct block *block = &picked->block;

	for (size_t i = 0; i < picked->count; i++) {
		size_t row = picked->rows[i];
		struct row_key key;

		TRY(grouping_key(&report->grouping, block, row, &key));
		const struct row_sum *of_row = dict_find(&report->sums, &key);
		if (!of_row || !of_row->shown)
			continue;
		struct stack_sum wanted = { .key = { .root = of_row->shown - 1,
						     .stack = (uint32_t)block_at(
							     block, COLUMN_STACK, row) } },
				 *sum;

		if (report->plan.query.view == PIDX_VIEW_FOLDED)
			wanted.key.thread = (uint32_t)block_at(block, COLUMN_THREAD, row);
		if (report->plan.graph.key == BY_ADDRESS)
			TRY(copy_aside(report->index, block, row, &worker->aside,
				       &wanted.key.aside));
		TRY(dict_get(&worker->sums, &wanted.key, &sum));
		weight_add(&sum->weight, row_weight(block, row));
	}
	return NULL;
}

static struct pidx_error *merge_by_root(struct stacks *stacks, const struct gathering *gathering)
{
	const struct gatherer *workers = gathering->workers,
			      *end = workers + gathering->report->plan.query.jobs;
	size_t roots = gathering->report->roots.count;

	/* Counted two places up, summed, and moved down one place as it is filled. */
	TRY(vec_resize(&stacks->first_of_root, roots + 2));
	size_t *first = stacks->first_of_root.at;
	for (const struct gatherer *worker = workers; worker < end; worker++)
		vec_each(sum, &worker->sums)
			first[sum->key.root + 2]++;
	for (size_t root = 0; root < roots; root++)
		first[root + 2] += first[root + 1];
	TRY(vec_reserve(&stacks->sums, first[roots + 1]));
	stacks->sums.count = first[roots + 1];
	for (const struct gatherer *worker = workers; worker < end; worker++) {
		vec_each(sum, &worker->sums) {
			struct stack_sum *moved = &stacks->sums.at[first[sum->key.root + 1]++];

			*moved = *sum;
			moved->key.aside += sum->key.aside ? (uint32_t)stacks->aside.count : 0;
		}
		TRY(vec_append(&stacks->aside, worker->aside.at, worker->aside.count));
	}
	return NULL;
}

static struct pidx_error *list_addresses(const vec_u64 *aside, vec_u64 *out)
{
	SCOPED(vec_deinit) vec_keyed all = { 0 }, spare = { 0 };

	for (size_t at = 0; at < aside->count; at += aside->at[at] + 1)
		for (size_t i = 1; i <= aside->at[at]; i++)
			TRY(vec_push(&all, (struct keyed){ aside->at[at + i], 0 }));
	TRY(sort_keyed(&all, &spare));
	vec_each(item, &all)
		if (item == all.at || item->key != item[-1].key)
			TRY(vec_push(out, item->key));
	return NULL;
}

struct pidx_error *stacks_gather(struct stacks *stacks, struct report *report)
{
	SCOPED(gathering_deinit) struct gathering gathering = { .report = report };

	TRY(index_load(report->index, INDEX_NEEDS(FRAMES)));
	TRY(selection_scan(&report->selection,
			   report->plan.graph.key == BY_ADDRESS ||
				   grouping_needs_each_sample(&report->grouping),
			   gather_block, &gathering));
	TRY(merge_by_root(stacks, &gathering));
	return list_addresses(&stacks->aside, &report->addresses);
}
