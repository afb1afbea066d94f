#include "branches/rows.h"

#include "index/derived.h"

struct pidx_error *branches_demand(const struct pidx_index *stored)
{
	if (strstr(index_string(stored, stored->summary.options), " --no-branches"))
		return error_new("%s was built with --no-branches; build it again without",
				 stored->path);
	if (index_predates_branches(stored))
		return error_outdated(
			"%s lacks its branches: it was built before pidx stored them; build it again from its recording",
			stored->path);
	return NULL;
}

static struct pidx_error *list_slices(struct pidx_index *index)
{
	const struct pidx_index *origin = index->origin;
	struct branch_slice *slices;
	struct index_block *blocks;
	uint64_t count = 0;

	for (uint32_t block = 0; block < index_count(origin, ARRAY_BLOCKS); block++)
		count += branch_store_depth(index->branches, block);
	if (count > origin->size)
		return branch_store_damaged(index->branches);
	TRY(arena_new(&index->arena, &slices, (size_t)count));
	TRY(arena_new(&index->arena, &blocks, (size_t)count));
	index->slices = slices;
	index->tables.blocks = blocks;
	index->summary.counts[ARRAY_BLOCKS] = count;
	for (uint32_t block = 0; block < index_count(origin, ARRAY_BLOCKS); block++) {
		for (uint32_t place = 0; place < branch_store_depth(index->branches, block);
		     place++) {
			*slices++ = (struct branch_slice){ block, place };
			*blocks = origin->tables.blocks[block];
			blocks++->flags &= ~(uint32_t)BLOCK_SUMMED;
		}
	}
	return NULL;
}

static struct pidx_error *count_events(struct pidx_index *index)
{
	struct index_event *events = index_copy_array(index, ARRAY_EVENTS, 0);

	if (!events)
		return error_no_memory();
	index->summary.samples = 0;
	for (size_t i = 0; i < index_count(index, ARRAY_EVENTS); i++) {
		uint64_t count = column_at(&index->branches->summary[OF_EVENT_BRANCHES], i);

		events[i].total = (struct pidx_weight){ .samples = count, .period = count };
		events[i].is_time = false;
		index->summary.samples += count;
	}
	return NULL;
}

struct pidx_error *branch_rows_open(struct pidx_index *stored, const struct pidx_query *query,
				    struct jobs jobs, struct pidx_index **out)
{
	SCOPED(branch_store_close) struct branch_store *store = NULL;

	(void)query;
	(void)jobs;
	TRY(branches_demand(stored));
	TRY(branch_store_open(stored, &store));
	if (!store)
		return NULL;
	for (size_t i = 0; i < COUNT_OF(store->names); i++)
		TRY(arena_new(&store->arena, &store->names[i], store->list[BRANCH_FROM].count));
	TRY(index_derive(stored, out));
	(*out)->branches = store;
	store = NULL;
	TRY(list_slices(*out));
	return count_events(*out);
}

struct pidx_error *branch_rows_choose(struct pidx_query *query)
{
	if (view_reads_whole_branch_stacks(query->view))
		query->rows = PIDX_ROWS_SAMPLES;
	if (query->view == PIDX_VIEW_TABLE && !query->sort && !query->children)
		query->sort = PIDX_BRANCH_KEYS;
	return NULL;
}

/* Neighbouring samples mostly have their sequences in one table. */
struct pidx_error *branch_rows_entries(const struct picked *picked, enum sequence_kind kind,
				       uint32_t *restrict out)
{
	struct branch_store *store = picked->part->index->branches;
	const struct branch_slice slice =
		picked->part->index->slices[picked->number - picked->part->firsts[ARRAY_BLOCKS]];
	const struct branch_block *block;
	struct item_list items = { 0 };
	uint64_t held = 0;

	TRY(branch_store_block(store, slice.block, &block));
	const struct column tables = block->columns[kind][SEQUENCE_TABLE],
			    numbers = block->columns[kind][SEQUENCE_ITEM];

	for (const uint16_t *row = picked->rows; row < picked->rows + picked->count; row++) {
		uint64_t table = column_at(&tables, *row), item = column_at(&numbers, *row);
		struct column sequence = { 0 };

		if (table && table != held) {
			if (!store->tables[table])
				TRY(branch_store_load_table(store, table));
			items = *store->tables[held = table];
		}
		if (table && (item >= items.ends.count ||
			      !sequence_decode(item_at_number(&items, item), &sequence)))
			return branch_store_damaged(store);
		out[*row] = sequence_at(&sequence, slice.place);
	}
	return NULL;
}

struct pidx_error *branch_rows_pick(struct picked *picked)
{
	const struct branch_store *store = picked->part->index->branches;
	uint32_t highest = 0;

	TRY(branch_rows_entries(picked, SEQUENCE_PATH, picked->branches));
	KEEP(picked, picked->branches[row] != 0);
	for (const uint16_t *row = picked->rows; row < picked->rows + picked->count; row++)
		highest = picked->branches[*row] > highest ? picked->branches[*row] : highest;
	return highest < store->list[BRANCH_FROM].count ? NULL : branch_store_damaged(store);
}
