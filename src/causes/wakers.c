#include "causes/wakers.h"

#include "base/parse.h"
#include "causes/joined_stacks.h"
#include "waits/sources.h"

struct worker {
	struct stack_cache cache; /* in a key, `outer` is the recorded stack of the wait */
	uint64_t values[BLOCK_ROWS];
};

struct joiner {
	const struct timelines *timelines;
	struct pidx_index *derived;
	struct joined_stacks stacks;
	struct worker *workers[PARALLEL_MAX];
};

static void joiner_deinit(struct joiner *joiner)
{
	joined_stacks_deinit(&joiner->stacks);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		free(joiner->workers[i]);
}

static struct pidx_error *join(struct joined_stacks *stacks, bool has_waker, interval_id id,
			       struct cached_stack *cached)
{
	struct stack_piece piece = cached->key;
	uint32_t stack;

	TRY(joined_stacks_add(stacks, (struct stack_piece){ NO_STACK, 0, piece.outer }, id,
			      &stack));
	piece.outer = stack;
	if (has_waker)
		TRY(joined_stacks_add(stacks, piece, id, &stack));
	cached->number_plus_one = stack + 1;
	return NULL;
}

static struct pidx_error *join_stacks(struct joiner *joiner, size_t place,
				      struct worker *restrict own)
{
	const struct interval_block *block = &joiner->timelines->blocks.at[place];
	size_t threads_taken = 0, stacks_taken = 0;

	for (size_t row = 0; row < block->rows; row++) {
		uint8_t kind = interval_waker_kind(block, row);
		struct stack_piece key = piece_of_waker(
			joiner->derived, (uint32_t)column_at(&block->columns[COLUMN_STACK], row),
			kind,
			(uint32_t)sparse_column_next(block->wakers[WAIT_WAKER_THREAD], row,
						     &threads_taken, 0),
			(uint32_t)sparse_column_next(block->wakers[WAIT_WAKER_STACK], row,
						     &stacks_taken, NO_STACK));
		struct cached_stack *cached = stack_cache_get(&own->cache, key);

		if (!cached->number_plus_one)
			TRY(join(&joiner->stacks, kind != WAKER_NONE,
				 (interval_id)place * BLOCK_ROWS + row, cached));
		own->values[row] = cached->number_plus_one - 1;
	}
	return NULL;
}

/* A row's mapping is that of its leaf, which is now the waker's. */
static void choose_mappings(const struct interval_block *block, uint64_t *restrict out)
{
	for (size_t row = 0, taken = 0; row < block->rows; row++) {
		uint64_t own = column_at(&block->columns[COLUMN_MAPPING], row) *
			       (interval_waker_kind(block, row) == WAKER_NONE);

		out[row] = sparse_column_next(block->wakers[WAIT_WAKER_MAPPING], row, &taken, own);
	}
}

static struct pidx_error *join_block(void *context, unsigned worker, size_t place)
{
	struct joiner *joiner = context;
	const struct interval_block *block = &joiner->timelines->blocks.at[place];
	struct worker **own = &joiner->workers[worker];

	if (!*own && !(*own = table_alloc(1, sizeof(**own))))
		return error_no_memory();
	TRY(join_stacks(joiner, place, *own));
	TRY(index_replace_column(joiner->derived, block->number, COLUMN_STACK, (*own)->values));
	choose_mappings(block, (*own)->values);
	TRY(index_replace_column(joiner->derived, block->number, COLUMN_MAPPING, (*own)->values));
	/* Joined stacks have no addresses aside, and rows with one time go by their tids. */
	TRY(index_replace_column(joiner->derived, block->number, COLUMN_ASIDE_END, NULL));
	return index_replace_column(joiner->derived, block->number, COLUMN_ORDER, NULL);
}

static bool is_plain_key(struct bytes key)
{
	static const char *const keys[] = { "comm", "pid",   "tid",   "cpu",
					    "time", "state", "waker", "waker_tid" };

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (bytes_equal(key, keys[i]))
			return true;
	return false;
}

/* A table by threads and states, as the usual one is, is the same with the recorded stacks. */
static bool ignores_stacks(const struct pidx_query *query)
{
	const unsigned filters = 1 << PIDX_FILTER_PID | 1 << PIDX_FILTER_TID |
				 1 << PIDX_FILTER_COMM | 1 << PIDX_FILTER_CPU |
				 1 << PIDX_FILTER_TIME;
	bool ignores = query->view == PIDX_VIEW_TABLE && query->sort && !query->children &&
		       !query->where && !query->weight && !query->stats && !query->show &&
		       !query->hide && !query->show_dso && !query->hide_dso;

	for (enum pidx_filter filter = 0; filter < PIDX_FILTERS; filter++)
		ignores &= !query->filters[filter] || filters >> filter & 1;
	struct bytes rest = bytes_of(ignores ? query->sort : "");

	for (struct bytes key; parse_field(&rest, ',', &key);)
		ignores &= is_plain_key(key);
	return ignores;
}

struct pidx_error *wakers_open(struct timelines *timelines, const struct pidx_query *query,
			       struct pidx_index **out)
{
	SCOPED(joiner_deinit)
	struct joiner joiner = { timelines, .stacks = JOINED_STACKS_INITIALIZER };
	struct pidx_index *wall = timelines->wall;

	if (query->rows == PIDX_ROWS_OFF_CPU)
		TRY(waits_keep_off_cpu(wall, &timelines->summary));
	if (ignores_stacks(query)) {
		timelines->wall = NULL;
		*out = wall;
		return NULL;
	}
	TRY(timelines_read_blocks(timelines, ALL_GROUPS,
				  READS(WAIT_WAKER_THREAD) | READS(WAIT_WAKER_STACK) |
					  READS(WAIT_WAKER_MAPPING)));
	timelines->wall = NULL; /* *out takes it over */
	TRY(index_derive(wall, out));
	TRY(index_share_blocks(*out));
	joiner.derived = *out;
	TRY(parallel_for(timelines->jobs, timelines->blocks.count, join_block, &joiner));
	return joined_stacks_install(&joiner.stacks, wall, *out);
}
