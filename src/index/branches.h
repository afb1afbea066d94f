/* Reading the branch stacks of one index that is neither joined nor derived. */
#pragma once

#include "index/branch_format.h"
#include "index/reader.h"

struct branch_block {
	struct column columns[SEQUENCE_KINDS][SEQUENCE_COLUMNS];
};

/* Several threads may read at once. */
struct branch_store {
	struct pidx_index *index;
	struct column summary[BRANCH_SUMMARY_COLUMNS];
	struct column list[BRANCH_COLUMNS];
	uint64_t table_count; /* with the unused number 0 */

	/* Each is NULL until it is read. */
	const struct item_list *_Atomic *tables;
	const struct branch_block *_Atomic *blocks;
	/* For a query of branches: by end and branch, its binary and its function, plus one. */
	_Atomic uint32_t *names[4];
	pthread_mutex_t lock;
	struct arena arena;
};

/* Whether it was written before branches were stored, from a recording that has some. */
bool index_predates_branches(const struct pidx_index *index);
/* Sets *out to NULL if the index has no branches. Even after an error, *out is to be closed. */
MUST struct pidx_error *branch_store_open(struct pidx_index *index, struct branch_store **out);
/* For SCOPED. */
void branch_store_close(struct branch_store **store);
/* Of a block whose depth is not 0. */
MUST struct pidx_error *branch_store_block(struct branch_store *store, uint32_t number,
					   const struct branch_block **out);
/* Gives back the pages of the tables of a block's paths, which stay readable. */
void branch_store_release_paths(const struct branch_store *store, const struct branch_block *block);
MUST struct pidx_error *branch_store_load_table(struct branch_store *store, uint64_t number);
ERROR_MAKER struct pidx_error *branch_store_damaged(const struct branch_store *store);
/* Reads and checks all that is stored of branches. */
MUST struct pidx_error *branches_verify(struct pidx_index *index);

static inline size_t branch_store_depth(const struct branch_store *store, uint32_t block)
{
	return (size_t)column_at(&store->summary[OF_BLOCK_DEPTH], block);
}

/* Table 0 gives an empty one. The numbers in a path are not checked. */
static inline MUST struct pidx_error *branch_store_item(struct branch_store *store, uint64_t table,
							uint64_t item, struct column *out)
{
	*out = (struct column){ 0 };
	if (!table)
		return NULL;
	if (!atomic_load_explicit(&store->tables[table], memory_order_acquire))
		TRY(branch_store_load_table(store, table));
	const struct item_list *items = store->tables[table];

	return item < items->ends.count && sequence_decode(item_at_number(items, item), out)
		       ? NULL
		       : branch_store_damaged(store);
}

static inline MUST struct pidx_error *branch_store_sequence(struct branch_store *store,
							    const struct branch_block *block,
							    enum sequence_kind kind, size_t row,
							    struct column *out)
{
	return branch_store_item(store, column_at(&block->columns[kind][SEQUENCE_TABLE], row),
				 column_at(&block->columns[kind][SEQUENCE_ITEM], row), out);
}

/* 0 beyond its end. */
static inline uint32_t sequence_at(const struct column *sequence, size_t place)
{
	return place < sequence->count ? (uint32_t)column_at(sequence, place) : 0;
}

static inline uint64_t branch_at(const struct branch_store *store, unsigned column, uint32_t branch)
{
	return column_at(&store->list[column], branch);
}

/* `column` is BRANCH_FROM_FRAME or BRANCH_TO_FRAME. */
static inline const struct index_frame *branch_frame(const struct branch_store *store,
						     unsigned column, uint32_t branch)
{
	return &store->index->tables.frames[branch_at(store, column, branch)];
}
