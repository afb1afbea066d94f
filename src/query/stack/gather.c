/* From the selected samples to the weights of their stacks. */
#include "index/stack_summer.h"
#include "query/stack/stacks.h"

struct gathering {
	struct stacks *stacks;
	const struct legend *legend;
	const struct grouping *grouping;
	const row_sums *sums;
	uint32_t same_shown; /* of all sums, or 0 */
	struct stack_summer summer;
};

static void gathering_deinit(struct gathering *gathering)
{
	stack_summer_deinit(&gathering->summer);
}

static struct pidx_error *keep_aside(const struct gathering *gathering, const struct block *block,
				     size_t row, uint32_t *group)
{
	vec_u64 *aside = &gathering->stacks->aside;
	SCOPED_LOCK(&gathering->stacks->lock);

	if (aside->count >= WITH_ASIDE)
		return error_no_memory();
	TRY(vec_push(aside, *group));
	*group = WITH_ASIDE | (uint32_t)(aside->count - 1);
	return index_copy_aside(gathering->legend->index, block, row, aside);
}

/* The group plus one that all of a block's rows have, or 0. */
static uint32_t common_group(const struct gathering *gathering, const struct picked *picked)
{
	const struct column *events = &picked->block.columns[COLUMN_EVENT];

	return gathering->sums ? gathering->same_shown
	       : events->width ? 0
			       : (uint32_t)events->base + 1;
}

/* Lists the rows that have a group, and those groups. */
static struct pidx_error *find_groups(const struct gathering *gathering, unsigned worker,
				      const struct picked *picked, uint16_t *restrict rows,
				      uint32_t *restrict groups, size_t *count)
{
	size_t kept = 0;

	if (gathering->sums)
		TRY(grouping_find(gathering->grouping, gathering->sums, worker, picked, groups));
	for (size_t i = 0; !gathering->sums && i < picked->count; i++)
		groups[i] = (uint32_t)block_at(&picked->block, COLUMN_EVENT, picked->rows[i]) + 1;
	for (size_t i = 0, end = picked->count; i < end; i++) {
		uint32_t shown = groups[i];

		groups[kept] = shown - 1;
		rows[kept] = picked->rows[i];
		kept += shown != 0;
	}
	*count = kept;
	return NULL;
}

static struct pidx_error *gather_block(void *context, unsigned worker, const struct picked *picked)
{
	struct gathering *gathering = context;
	const struct column threads = picked->block.columns[COLUMN_THREAD];
	const uint32_t *first_threads = gathering->stacks->labels.of_thread.at;
	const uint32_t common = common_group(gathering, picked);
	struct grouped_rows own = { &picked->block, picked->rows, picked->count, NULL, common - 1 };
	uint32_t groups[BLOCK_ROWS];
	uint16_t rows[BLOCK_ROWS];

	if (!common) {
		TRY(find_groups(gathering, worker, picked, rows, groups, &own.count));
		own.rows = rows;
		own.groups = groups;
	}
	if (first_threads) {
		for (size_t i = 0; i < own.count; i++)
			groups[i] = first_threads[column_at(&threads, own.rows[i])];
		own.groups = groups;
	}
	if (gathering->legend->plan->graph.key == BY_ADDRESS) {
		for (size_t i = 0; i < own.count; i++) {
			groups[i] = own.groups ? groups[i] : own.group;
			if (has_aside(own.block, own.rows[i]))
				TRY(keep_aside(gathering, own.block, own.rows[i], &groups[i]));
		}
		own.groups = groups;
	}
	return stack_summer_add(&gathering->summer, worker, own);
}

/* Lists the addresses in the legend, and puts their labels in their place. */
static struct pidx_error *label_aside(vec_u64 *aside, struct legend *legend)
{
	SCOPED(vec_deinit) vec_keyed all = { 0 }, spare = { 0 };

	for (size_t at = 1; at < aside->count; at += aside->at[at] + 2)
		for (size_t i = 1; i <= aside->at[at]; i++)
			TRY(vec_push(&all, (struct keyed){ aside->at[at + i], at + i }));
	TRY(sort_keyed(&all, &spare));
	vec_each(item, &all) {
		if (item == all.at || item->key != item[-1].key)
			TRY(vec_push(&legend->addresses, item->key));
		aside->at[item->value] = legend->first_address_label + legend->addresses.count - 1;
	}
	return NULL;
}

struct pidx_error *stacks_gather(struct stacks *stacks, struct legend *legend,
				 const struct grouping *grouping, const row_sums *sums)
{
	const struct selection *selection = grouping->selection;
	bool has_all_sums = sums && sums->count && !grouping->cut.count,
	     each_sample = grouping_needs_each_sample(grouping);
	SCOPED(gathering_deinit)
	struct gathering gathering = { stacks,
				       legend,
				       grouping,
				       sums,
				       has_all_sums ? sums->at->shown : 0,
				       .summer = { legend->index, &stacks->bins, legend->plan->jobs,
						   .by_path = true, .kept = stacks->kept_paths } };
	uint64_t rows;

	pthread_mutex_init(&stacks->lock, NULL);
	for (size_t i = 0; gathering.same_shown && i < sums->count; i++)
		if (sums->at[i].shown != gathering.same_shown)
			gathering.same_shown = 0;
	if (!stacks->labels.legend)
		TRY(labels_init(&stacks->labels, legend));
	TRY(selection_count(selection, each_sample, &rows));
	TRY(stack_summer_begin(&gathering.summer, rows));
	TRY(grouping_scan_shown(grouping, sums, each_sample, gather_block, &gathering));
	TRY(stack_summer_end(&gathering.summer));
	return label_aside(&stacks->aside, legend);
}
