#include "index/branches.h"

#include "base/file.h"
#include "index/values.h"

bool index_predates_branches(const struct pidx_index *index)
{
	return !index->has_database[DB_BRANCHES] &&
	       strstr(index_string(index, index->summary.header), "branch_sample_type = ");
}

struct pidx_error *branch_store_damaged(const struct branch_store *store)
{
	return index_damaged(store->index, "its branches are malformed");
}

static bool have_rows(const struct column *columns, size_t count, size_t rows)
{
	bool sound = true;

	for (size_t i = 0; i < count; i++)
		sound &= columns[i].count == rows;
	return sound;
}

static bool summary_holds(const struct branch_store *store)
{
	const struct pidx_index *index = store->index;
	const struct column *summary = store->summary;

	return have_rows(&summary[OF_EVENT_BRANCHES], 2, index_count(index, ARRAY_EVENTS)) &&
	       summary[OF_BLOCK_DEPTH].count == index_count(index, ARRAY_BLOCKS) &&
	       column_stays_below(&summary[OF_BLOCK_DEPTH], LONGEST_SEQUENCE + 1) &&
	       summary[OF_BINARY_TEXT].count == index_count(index, ARRAY_BINARIES) &&
	       summary[TABLE_COUNT].count == 1 &&
	       column_stays_below(&summary[TABLE_COUNT], index->size / sizeof(void *));
}

static bool list_holds_frames(const struct branch_store *store)
{
	const struct column *list = store->list;
	size_t frames = index_count(store->index, ARRAY_FRAMES);

	return list->count && list->count <= 8 * store->index->size &&
	       have_rows(list, BRANCH_COLUMNS, list->count) &&
	       column_stays_below(&list[BRANCH_FROM_FRAME], frames) &&
	       column_stays_below(&list[BRANCH_TO_FRAME], frames);
}

struct pidx_error *branch_store_open(struct pidx_index *index, struct branch_store **out)
{
	struct bytes summary, list;

	*out = NULL;
	TRY(values_get_if_there(index, DB_BRANCHES, index_key_of_name("summary"), &summary));
	if (!summary.data)
		return NULL;
	struct branch_store *store = *out = malloc(sizeof(*store));

	if (!store)
		return error_no_memory();
	*store = (struct branch_store){ .index = index, .lock = PTHREAD_MUTEX_INITIALIZER };
	TRY(index_load(index, INDEX_NEEDS(BLOCKS) | INDEX_NEEDS(FRAMES)));
	TRY(values_get(index, DB_BRANCHES, index_key_of_name("list"), false, &list));
	if (!columns_decode(summary, store->summary, BRANCH_SUMMARY_COLUMNS) ||
	    !columns_decode(list, store->list, BRANCH_COLUMNS) || !summary_holds(store) ||
	    !list_holds_frames(store))
		return branch_store_damaged(store);
	store->table_count = column_at(&store->summary[TABLE_COUNT], 0) + 1;
	TRY(arena_new(&store->arena, &store->tables, (size_t)store->table_count));
	return arena_new(&store->arena, &store->blocks, index_count(index, ARRAY_BLOCKS));
}

void branch_store_close(struct branch_store **store)
{
	if (*store)
		arena_deinit(&(*store)->arena);
	free(*store);
}

static struct pidx_error *load_block(struct branch_store *store, uint32_t number)
{
	struct column columns[SEQUENCE_KINDS * SEQUENCE_COLUMNS];
	struct branch_block *block;
	struct bytes value;

	TRY(values_get(store->index, DB_BRANCHES, branch_key_of_block(number), false, &value));
	bool sound =
		columns_decode(value, columns, COUNT_OF(columns)) &&
		have_rows(columns, COUNT_OF(columns), store->index->tables.blocks[number].rows);

	for (size_t i = SEQUENCE_TABLE; sound && i < COUNT_OF(columns); i += SEQUENCE_COLUMNS)
		sound = column_stays_below(&columns[i], store->table_count);
	if (!sound)
		return branch_store_damaged(store);
	SCOPED_LOCK(&store->lock);

	TRY(arena_new(&store->arena, &block, 1));
	memcpy(block->columns, columns, sizeof(columns));
	store->blocks[number] = block;
	return NULL;
}

struct pidx_error *branch_store_block(struct branch_store *store, uint32_t number,
				      const struct branch_block **out)
{
	if (!store->blocks[number])
		TRY(load_block(store, number));
	*out = store->blocks[number];
	return NULL;
}

struct pidx_error *branch_store_load_table(struct branch_store *store, uint64_t number)
{
	struct item_list *items;
	struct bytes value;
	SCOPED_LOCK(&store->lock);

	if (store->tables[number])
		return NULL;
	TRY(values_get(store->index, DB_BRANCHES, branch_key_of_table((uint32_t)number), false,
		       &value));
	TRY(arena_new(&store->arena, &items, 1));
	if (!field_value_decode(value, items, &(struct column){ 0 }, 0))
		return branch_store_damaged(store);
	store->tables[number] = items;
	return NULL;
}

void branch_store_release_paths(const struct branch_store *store, const struct branch_block *block)
{
	const struct column *tables = &block->columns[SEQUENCE_PATH][SEQUENCE_TABLE];

	/* A thread's later tables have higher numbers. */
	for (uint64_t row = 0, last = 0; row < tables->count; row++) {
		uint64_t table = column_at(tables, (size_t)row);

		if (table > last && store->tables[table])
			mapped_release(store->tables[table]->bytes);
		last = table > last ? table : last;
	}
}

static struct pidx_error *verify_block(struct branch_store *store, uint32_t number)
{
	const struct branch_block *block;
	struct column sequence;

	TRY(branch_store_block(store, number, &block));
	for (size_t row = 0; row < store->index->tables.blocks[number].rows; row++) {
		for (enum sequence_kind kind = 0; kind < SEQUENCE_KINDS; kind++) {
			TRY(branch_store_sequence(store, block, kind, row, &sequence));
			if (kind == SEQUENCE_PATH &&
			    !column_stays_below(&sequence, store->list[BRANCH_FROM].count))
				return branch_store_damaged(store);
		}
	}
	return NULL;
}

struct pidx_error *branches_verify(struct pidx_index *index)
{
	SCOPED(branch_store_close) struct branch_store *store = NULL;

	TRY(branch_store_open(index, &store));
	for (uint32_t i = 0; store && i < index_count(index, ARRAY_BLOCKS); i++)
		if (branch_store_depth(store, i))
			TRY(verify_block(store, i));
	return NULL;
}
