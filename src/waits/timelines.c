#include "waits/timelines.h"

#include "base/sort.h"
#include "index/field_tables.h"
#include "waits/sources.h"
#include "waits/summary.h"
#include "waits/wait_rows.h"

/* Reads one of the two groups of blocks, a row at a time. */
struct row_cursor {
	struct pidx_index *index;
	vec_keyed blocks; /* the values are their numbers */
	size_t next_block;
	size_t row;
	struct block block;
	struct field_value values[WAIT_COLUMNS];
	size_t taken[WAIT_COLUMNS];
	uint64_t timeline; /* of `interval`; UINT64_MAX after the last */
	struct interval interval;
};

static struct pidx_error *malformed(const struct pidx_index *index)
{
	return index_damaged(index, "the timelines are malformed");
}

static struct pidx_error *open_block(struct row_cursor *cursor)
{
	uint32_t number = (uint32_t)cursor->blocks.at[cursor->next_block++].value;

	cursor->row = 0;
	TRY(index_block(cursor->index, number, true, &cursor->block));
	for (uint32_t i = WAIT_FIELD_COLUMNS; i < WAIT_COLUMNS; i++) {
		struct field_value *value = &cursor->values[i];

		cursor->taken[i] = 0;
		TRY(field_value_get(cursor->index, index_key_of_column(number, i), VALUES_COLUMNS,
				    value));
		if (value->found && value->columns[VALUES_PRESENT].count != cursor->block.rows)
			return malformed(cursor->index);
	}
	return NULL;
}

/* Once for each row. */
static inline uint64_t take_value(struct row_cursor *cursor, enum wait_column column,
				  uint64_t otherwise)
{
	const struct field_value *value = &cursor->values[column];

	if (!value->found || !column_at(&value->columns[VALUES_PRESENT], cursor->row) ||
	    cursor->taken[column] >= value->columns[VALUES_NUMBERS].count)
		return otherwise;
	return column_at(&value->columns[VALUES_NUMBERS], cursor->taken[column]++);
}

static struct pidx_error *next_row(struct row_cursor *cursor)
{
	const struct block *block = &cursor->block;

	cursor->timeline = UINT64_MAX;
	while (cursor->row == block->rows) {
		if (cursor->next_block == cursor->blocks.count)
			return NULL;
		TRY(open_block(cursor));
	}
	size_t row = cursor->row;
	uint64_t flags = take_value(cursor, WAIT_FLAGS, 0),
		 waker_stack = take_value(cursor, WAIT_WAKER_STACK, UINT64_MAX);

	cursor->timeline = (uint32_t)take_value(cursor, WAIT_TIMELINE, 0);
	cursor->interval = (struct interval){
		.start = block_at(block, COLUMN_TIME, row),
		.end = block_at(block, COLUMN_TIME, row) + block_at(block, COLUMN_PERIOD, row),
		.thread = (uint32_t)block_at(block, COLUMN_THREAD, row),
		.stack = (uint32_t)block_at(block, COLUMN_STACK, row),
		.mapping = (uint32_t)block_at(block, COLUMN_MAPPING, row),
		.waker = (uint32_t)take_value(cursor, WAIT_WAKER_TIMELINE, NO_TIMELINE),
		.waker_thread = (uint32_t)take_value(cursor, WAIT_WAKER_THREAD, 0),
		.waker_stack = waker_stack == UINT64_MAX ? 0 : (uint32_t)waker_stack,
		.waker_mapping = (uint32_t)take_value(cursor, WAIT_WAKER_MAPPING, 0),
		.cpu = (int32_t)(block_at(block, COLUMN_CPU, row) - 1),
		.state = flags & 7,
		.waker_kind = flags >> WAIT_WAKER_KIND_SHIFT & 7,
		.mode = (uint8_t)block_at(block, COLUMN_MODE, row),
		.stack_end = (uint8_t)block_at(block, COLUMN_END, row),
		.has_stack = flags & WAIT_HAS_STACK,
		.waker_has_stack = waker_stack != UINT64_MAX,
	};
	cursor->row++;
	return NULL;
}

static bool interval_holds(const struct pidx_index *index, const struct interval *interval,
			   uint32_t timelines)
{
	return interval->start < interval->end && interval->end <= PIDX_NO_TIME &&
	       interval->state < THREAD_STATES && interval->waker_kind < WAKER_KINDS &&
	       (interval->waker < timelines || interval->waker == NO_TIMELINE) &&
	       interval->waker_thread < index_count(index, ARRAY_THREADS) &&
	       interval->waker_stack < index->summary.stack_count &&
	       interval->waker_mapping < index_count(index, ARRAY_MAPPINGS);
}

static struct pidx_error *append(const struct row_cursor *from, uint32_t timelines,
				 struct timelines *out)
{
	const struct interval *interval = &from->interval;
	const struct index_thread *thread = &from->index->tables.threads[interval->thread];

	if (from->timeline == out->threads.count)
		TRY(vec_push(&out->threads,
			     (struct thread_timeline){
				     interval->start, interval->start, out->intervals.count,
				     .pid = thread->pid, .tid = thread->tid,
				     .parent = interval->waker_kind == WAKER_FORK ? interval->waker
										  : NO_TIMELINE }));
	if (from->timeline + 1 != out->threads.count ||
	    out->threads.at[from->timeline].end != interval->start ||
	    !interval_holds(from->index, interval, timelines))
		return malformed(from->index);
	out->threads.at[from->timeline].end = interval->end;
	out->threads.at[from->timeline].count++;
	return vec_push(&out->intervals, *interval);
}

/* Several threads wrote them. A row's order is its timeline, so the first rows sort them. */
static struct pidx_error *list_blocks(struct row_cursor *cursor, size_t first, size_t end,
				      size_t *rows)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };

	for (uint32_t i = (uint32_t)first; i < end; i++) {
		if (cursor->index->tables.blocks[i].flags & BLOCK_TOTALS)
			continue;
		TRY(index_block(cursor->index, i, true, &cursor->block));
		if (cursor->block.rows)
			TRY(vec_push(
				&cursor->blocks,
				(struct keyed){ block_at(&cursor->block, COLUMN_ORDER, 0), i }));
		*rows += cursor->block.rows;
	}
	cursor->block.rows = 0;
	return sort_keyed(&cursor->blocks, &spare);
}

static void cursors_destroy(struct row_cursor **pair)
{
	for (size_t i = 0; *pair && i < 2; i++)
		vec_deinit(&(*pair)[i].blocks);
	free(*pair);
}

static struct pidx_error *merge(struct pidx_index *wall, const struct wait_summary *summary,
				struct timelines *out)
{
	SCOPED(cursors_destroy) struct row_cursor *waits = calloc(2, sizeof(*waits));
	size_t rows = 0, blocks = index_count(wall, ARRAY_BLOCKS);

	if (!waits)
		return error_no_memory();
	struct row_cursor *runs = waits + 1;

	waits->index = runs->index = wall;
	if (summary->off_cpu_blocks > blocks)
		return malformed(wall);
	TRY(list_blocks(waits, 0, summary->off_cpu_blocks, &rows));
	TRY(list_blocks(runs, summary->off_cpu_blocks, blocks, &rows));
	TRY(vec_reserve(&out->intervals, rows));
	TRY(next_row(waits));
	TRY(next_row(runs));
	while (waits->timeline != UINT64_MAX || runs->timeline != UINT64_MAX) {
		bool wait_is_next = waits->timeline != runs->timeline
					    ? waits->timeline < runs->timeline
					    : waits->interval.start < runs->interval.start;

		waits->interval.is_off_cpu = true;
		TRY(append(wait_is_next ? waits : runs, summary->timelines, out));
		TRY(next_row(wait_is_next ? waits : runs));
	}
	return out->threads.count == summary->timelines ? NULL : malformed(wall);
}

struct pidx_error *timelines_read(struct pidx_index *stored, const char *option,
				  struct pidx_index **wall, struct timelines *out)
{
	struct wait_summary summary;
	bool found;

	TRY(index_derive_stored(stored, ROW_SET_WAITS, option, wall));
	TRY(wait_summary_read(stored, &found, &summary));
	if (!*wall || !found)
		return error_new("%s: %s needs %s", stored->path, option, WAITS_NEED);
	TRY(wait_summary_note(&summary, false, &(*wall)->arena, &(*wall)->note));
	TRY(index_load(*wall, INDEX_NEEDS(THREADS)));
	return merge(*wall, &summary, out);
}
