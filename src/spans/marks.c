#include "spans/marks.h"

#include "base/dict.h"
#include "base/sort.h"

#include <linux/perf_event.h>

struct scratch {
	struct block block;
	struct stored_values calls, results;
	struct mark unsorted[BLOCK_ROWS];
	uint64_t tasks[BLOCK_ROWS]; /* of the marks */
	vec_keyed order, spare;
};

struct finder {
	struct marks *marks;
	struct pidx_index *index;
	const struct marking *marking;
	const struct breaks *breaks;
	vec_u32 first_of_thread; /* the index has a thread once for each of its names */
	struct scratch *workers[PARALLEL_MAX];
};

void marks_deinit(struct marks *marks)
{
	free(marks->all);
	vec_deinit(&marks->blocks);
	vec_deinit(&marks->runs);
}

static void finder_deinit(struct finder *finder)
{
	vec_deinit(&finder->first_of_thread);
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		if (!finder->workers[i])
			continue;
		vec_deinit(&finder->workers[i]->order);
		vec_deinit(&finder->workers[i]->spare);
		free(finder->workers[i]);
	}
}

static struct pidx_error *join_names(struct finder *finder)
{
	SCOPED_DICT(struct {
		struct index_thread key;
		uint32_t first_plus_one;
	}) known = { 0 };
	__auto_type entry = known.at;

	for (uint32_t i = 0; i < index_count(finder->index, ARRAY_THREADS); i++) {
		struct index_thread thread = finder->index->tables.threads[i];

		thread.comm = 0;
		TRY(dict_get(&known, &thread, &entry));
		entry->first_plus_one = entry->first_plus_one ? entry->first_plus_one : i + 1;
		TRY(vec_push(&finder->first_of_thread, entry->first_plus_one - 1));
	}
	return NULL;
}

/* A task is a thread's first number, below the CPU if it is idle. True if they come in order. */
static bool list_marks(const struct finder *finder, struct scratch *scratch,
		       struct marked_block *out)
{
	const struct marking *marking = finder->marking;
	const struct block *block = &scratch->block;
	uint64_t last_task = 0, last_time = 0;
	bool in_order = true;
	size_t count = 0;

	for (size_t row = 0; row < block->rows; row++) {
		struct event_role role = marking->roles[block_at(block, COLUMN_EVENT, row)];

		/* Raw data that does not fit its format has no fields. */
		if (!role.kind || (marking->call && !scratch->calls.has[row]))
			continue;
		uint64_t task = finder->first_of_thread.at[block_at(block, COLUMN_THREAD, row)],
			 time = block_at(block, COLUMN_TIME, row);

		if (!finder->index->tables.threads[task].tid)
			task |= block_at(block, COLUMN_CPU, row) << 32;
		in_order &= !count || (task == last_task ? time >= last_time : task > last_task);
		scratch->tasks[count] = last_task = task;
		out->marks[count++] = (struct mark){
			.time = last_time = time,
			.result = marking->result ? scratch->results.at[row] : 0,
			.call = marking->call ? (int32_t)scratch->calls.at[row] : role.call,
			.row = (uint16_t)row,
			.kind = (uint8_t)role.kind,
			.has_result = marking->result && scratch->results.has[row],
			.in_user_space = block_at(block, COLUMN_MODE, row) == PERF_RECORD_MISC_USER
		};
	}
	out->count = count;
	return in_order;
}

/* By task and time. Marks of one time stay in the order of the file. */
static struct pidx_error *sort_marks(struct scratch *scratch, struct marked_block *block)
{
	TRY(vec_resize(&scratch->order, block->count));
	for (size_t i = 0; i < block->count; i++)
		scratch->order.at[i] = (struct keyed){ block->marks[i].time, i };
	TRY(sort_keyed(&scratch->order, &scratch->spare));
	vec_each(item, &scratch->order)
		item->key = scratch->tasks[item->value];
	TRY(sort_keyed(&scratch->order, &scratch->spare));
	memcpy(scratch->unsorted, block->marks, block->count * sizeof(*block->marks));
	for (size_t i = 0; i < block->count; i++) {
		block->marks[i] = scratch->unsorted[scratch->order.at[i].value];
		scratch->tasks[i] = scratch->order.at[i].key;
	}
	return NULL;
}

static struct pidx_error *add_run(struct marks *marks, struct mark_run run)
{
	SCOPED_LOCK(&marks->lock);

	return vec_push(&marks->runs, run);
}

static struct pidx_error *list_runs(const struct finder *finder, const uint64_t *tasks,
				    uint32_t number)
{
	const struct marked_block *block = &finder->marks->blocks.at[number];

	for (size_t first = 0, end; first < block->count; first = end) {
		const struct index_thread *thread =
			&finder->index->tables.threads[(uint32_t)tasks[first]];

		for (end = first + 1; end < block->count && tasks[end] == tasks[first];)
			end++;
		TRY(add_run(finder->marks,
			    (struct mark_run){ thread->pid, thread->tid,
					       (uint32_t)(tasks[first] >> 32), number,
					       block->marks + first, block->marks + end }));
	}
	return NULL;
}

static struct pidx_error *mark_block(void *context, unsigned worker, size_t item)
{
	struct finder *finder = context;
	const struct marking *marking = finder->marking;
	uint32_t number = (uint32_t)item;
	struct marked_block *marked = &finder->marks->blocks.at[number];

	if (finder->index->tables.blocks[number].flags & BLOCK_TOTALS)
		return NULL;
	if (!finder->workers[worker] &&
	    !(finder->workers[worker] = calloc(1, sizeof(struct scratch))))
		return error_no_memory();
	struct scratch *scratch = finder->workers[worker];

	TRY(index_block(finder->index, number, true, &scratch->block));
	breaks_see_block(finder->breaks, &scratch->block);
	marked->order = scratch->block.columns[COLUMN_ORDER];
	if (marking->call)
		TRY(stored_field_read(finder->index, marking->call, number, &scratch->calls));
	if (marking->result)
		TRY(stored_field_read(finder->index, marking->result, number, &scratch->results));
	if (!list_marks(finder, scratch, marked))
		TRY(sort_marks(scratch, marked));
	return list_runs(finder, scratch->tasks, number);
}

/* Room for all rows at once, since large pages spare most of the faults. */
static struct pidx_error *make_room(struct marks *marks, const struct pidx_index *index)
{
	const struct index_block *blocks = index->tables.blocks;
	SCOPED_VEC(size_t) firsts = { 0 };
	size_t rows = 0;

	for (size_t i = 0; i < index_count(index, ARRAY_BLOCKS); i++) {
		TRY(vec_push(&firsts, rows));
		if (blocks[i].rows > BLOCK_ROWS)
			return index_damaged(index, "a block of samples is malformed");
		if (!(blocks[i].flags & BLOCK_TOTALS) &&
		    __builtin_add_overflow(rows, blocks[i].rows, &rows))
			return error_no_memory();
	}
	if (!(marks->all = reallocarray(NULL, rows + !rows, sizeof(*marks->all))))
		return error_no_memory();
	prefer_huge_pages(marks->all, rows * sizeof(*marks->all));
	vec_each(first, &firsts)
		TRY(vec_push(&marks->blocks,
			     (struct marked_block){ .marks = marks->all + *first }));
	return NULL;
}

static int compare_runs(const void *first, const void *second)
{
	const struct mark_run *a = first, *b = second;
	int order = COMPARE(a->pid, b->pid);

	order = order ? order : COMPARE(a->tid, b->tid);
	order = order ? order : COMPARE(a->idle_cpu, b->idle_cpu);
	return order ? order : COMPARE(a->next->time, b->next->time);
}

struct pidx_error *marks_find(struct marks *marks, struct pidx_index *index,
			      const struct marking *marking, const struct breaks *breaks,
			      struct jobs jobs)
{
	SCOPED(finder_deinit)
	struct finder finder = {
		.marks = marks, .index = index, .marking = marking, .breaks = breaks
	};

	pthread_mutex_init(&marks->lock, NULL);
	TRY(index_load(index, INDEX_NEEDS(BLOCKS) | INDEX_NEEDS(THREADS)));
	TRY(join_names(&finder));
	TRY(make_room(marks, index));
	TRY(parallel_for(jobs, marks->blocks.count, mark_block, &finder));
	vec_sort(&marks->runs, compare_runs);
	return NULL;
}
