#include "causes/timelines.h"

#include "waits/sources.h"

enum {
	ROWS_PER_JOB = 20000, /* with about this many, a thread pays for its start */
	THREADS_PER_BATCH = 1024
};

struct block_opener {
	struct timelines *timelines;
	unsigned reads;
};

void timelines_deinit(struct timelines *timelines)
{
	pidx_index_close(timelines->wall);
	vec_deinit(&timelines->blocks);
	vec_deinit(&timelines->threads);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		arena_deinit(&timelines->arenas[i]);
}

struct pidx_error *timelines_open(struct timelines *timelines, struct pidx_index *stored,
				  const char *option, struct jobs jobs)
{
	bool found;

	TRY(index_derive_stored(stored, ROW_SET_WAITS, option, &timelines->wall));
	TRY(wait_summary_read(stored, &found, &timelines->summary));
	struct pidx_index *wall = timelines->wall;

	if (!wall || !found)
		return error_new("%s: %s needs %s", stored->path, option, WAITS_NEED);
	if (timelines->summary.off_cpu_blocks > index_count(wall, ARRAY_BLOCKS) ||
	    index_count(wall, ARRAY_EVENTS) != 1)
		return timelines_malformed(wall);
	timelines->jobs = jobs_if(wall->summary.samples >= ROWS_PER_JOB, jobs);
	return index_load(wall, INDEX_NEEDS(THREADS));
}

static struct pidx_error *open_block(void *context, unsigned worker, size_t place)
{
	const struct block_opener *opener = context;
	struct timelines *timelines = opener->timelines;
	struct interval_block *block = &timelines->blocks.at[place];
	struct pidx_index *wall = timelines->wall;
	const uint64_t limits[WAIT_COLUMNS] = {
		[WAIT_WAKER_TIMELINE] = timelines->summary.timelines,
		[WAIT_WAKER_THREAD] = index_count(wall, ARRAY_THREADS),
		[WAIT_WAKER_STACK] = wall->summary.stack_count,
		[WAIT_WAKER_MAPPING] = index_count(wall, ARRAY_MAPPINGS)
	};

	TRY(interval_block_open(wall, block->number, opener->reads, &timelines->arenas[worker],
				block));
	for (size_t i = 0; i < WAIT_COLUMNS; i++)
		if (block->wakers[i] && !column_stays_below(&block->wakers[i]->numbers, limits[i]))
			return timelines_malformed(wall);
	return NULL;
}

/* Their numbers depend on the threads that wrote them. */
static int compare_blocks(const void *first, const void *second)
{
	const struct interval_block *a = first, *b = second;
	int order = COMPARE(interval_timeline(a, 0), interval_timeline(b, 0));

	return order ? order : COMPARE(interval_start(a, 0), interval_start(b, 0));
}

struct pidx_error *timelines_read_blocks(struct timelines *timelines, unsigned groups,
					 unsigned reads)
{
	const struct pidx_index *wall = timelines->wall;

	for (uint32_t i = 0; i < index_count(wall, ARRAY_BLOCKS); i++) {
		bool is_off_cpu = i < timelines->summary.off_cpu_blocks;

		if (wall->tables.blocks[i].flags & BLOCK_TOTALS ||
		    !(groups >> (is_off_cpu ? GROUP_OFF_CPU : GROUP_OTHER) & 1))
			continue;
		TRY(vec_push(&timelines->blocks, (struct interval_block){ .number = i }));
		timelines->off_cpu_blocks += is_off_cpu;
		timelines->rows += wall->tables.blocks[i].rows;
	}
	struct interval_block *blocks = timelines->blocks.at;
	size_t count = timelines->blocks.count, off_cpu = timelines->off_cpu_blocks;

	if (!count)
		return NULL;
	TRY(parallel_for(timelines->jobs, count, open_block,
			 &(struct block_opener){ timelines, reads }));
	qsort(blocks, off_cpu, sizeof(*blocks), compare_blocks);
	qsort(blocks + off_cpu, count - off_cpu, sizeof(*blocks), compare_blocks);
	return NULL;
}

/* The first row from `row` on and below `end` that fails `condition`, or `end`. It is often near.
 */
#define SKIP_WHILE(row, end, condition)                                                            \
	do {                                                                                       \
		size_t low_ = (row), high_ = (end), stride_ = 1;                                   \
		for (bool grows_ = true; low_ < high_; stride_ *= 2) {                             \
			grows_ &= stride_ <= high_ - low_;                                         \
			(row) = low_ + (grows_ ? stride_ - 1 : (high_ - low_) / 2);                \
			if (condition) {                                                           \
				low_ = (row) + 1;                                                  \
			} else {                                                                   \
				high_ = (row);                                                     \
				grows_ = false;                                                    \
			}                                                                          \
		}                                                                                  \
		(row) = low_;                                                                      \
	} while (0)

/* Whether the block at `place` + 1 goes on with the timeline of the block before it. */
static bool goes_on(const struct timelines *timelines, size_t place)
{
	const struct interval_block *block = &timelines->blocks.at[place];

	return place + 1 != timelines->off_cpu_blocks && place + 1 != timelines->blocks.count &&
	       interval_timeline(block, block->rows - 1) == interval_timeline(block + 1, 0);
}

static struct pidx_error *find_ranges(void *context, unsigned worker, size_t place)
{
	struct timelines *timelines = context;
	const struct interval_block *block = &timelines->blocks.at[place];
	size_t group = place < timelines->off_cpu_blocks ? GROUP_OFF_CPU : GROUP_OTHER;
	interval_id base = (interval_id)place * BLOCK_ROWS;

	(void)worker;
	for (size_t first = 0, row; first < block->rows; first = row) {
		uint64_t timeline = interval_timeline(block, first);

		if (timeline >= timelines->threads.count)
			return timelines_malformed(timelines->wall);
		struct interval_range *range = &timelines->threads.at[timeline].groups[group];

		row = first + 1;
		SKIP_WHILE(row, block->rows, interval_timeline(block, row) == timeline);
		if (first || !place || !goes_on(timelines, place - 1))
			range->first = base + first;
		if (row < block->rows || !goes_on(timelines, place))
			range->end = base + row;
	}
	return NULL;
}

static void describe_thread(const struct timelines *timelines, struct thread_timeline *thread)
{
	thread->start = UINT64_MAX;
	for (size_t group = 0; group < GROUPS; group++) {
		const struct interval_range range = thread->groups[group];

		if (range.first >= range.end)
			continue;
		const struct interval_block *block = timelines_block(timelines, range.first);
		size_t row = range.first % BLOCK_ROWS;
		uint64_t end = interval_end(timelines_block(timelines, range.end - 1),
					    (range.end - 1) % BLOCK_ROWS);

		thread->end = end > thread->end ? end : thread->end;
		if (interval_start(block, row) >= thread->start)
			continue;
		const struct index_thread *named =
			&timelines->wall->tables
				 .threads[column_at(&block->columns[COLUMN_THREAD], row)];

		thread->start = interval_start(block, row);
		thread->pid = named->pid;
		thread->tid = named->tid;
		thread->parent = interval_waker_kind(block, row) == WAKER_FORK
					 ? interval_waker(block, row)
					 : NO_TIMELINE;
	}
}

static struct pidx_error *describe_threads(void *context, unsigned worker, size_t batch)
{
	struct timelines *timelines = context;

	(void)worker;
	for (size_t i = batch * THREADS_PER_BATCH;
	     i < (batch + 1) * THREADS_PER_BATCH && i < timelines->threads.count; i++) {
		struct thread_timeline *thread = &timelines->threads.at[i];

		describe_thread(timelines, thread);
		if (thread->start >= thread->end || thread->end > PIDX_NO_TIME)
			return timelines_malformed(timelines->wall);
	}
	return NULL;
}

struct pidx_error *timelines_list_threads(struct timelines *timelines)
{
	size_t count = timelines->summary.timelines;

	if (count > timelines->rows)
		return timelines_malformed(timelines->wall);
	TRY(vec_resize(&timelines->threads, count));
	TRY(parallel_for(timelines->jobs, timelines->blocks.count, find_ranges, timelines));
	return parallel_for(timelines->jobs, count / THREADS_PER_BATCH + 1, describe_threads,
			    timelines);
}

/* Drops the intervals that have ended by `time`. True if the next one has begun by then. */
static inline bool seek_in_group(const struct timelines *timelines, struct interval_range *left,
				 uint64_t time)
{
	while (left->first < left->end) {
		const struct interval_block *block = timelines_block(timelines, left->first);
		size_t row = left->first % BLOCK_ROWS;
		interval_id base = left->first - row;
		size_t end =
			left->end - base < block->rows ? (size_t)(left->end - base) : block->rows;

		SKIP_WHILE(row, end, interval_end(block, row) <= time);
		left->first = base + (row < end ? row : BLOCK_ROWS);
		if (row < end)
			return interval_start(block, row) <= time;
	}
	return false;
}

struct pidx_error *timelines_seek(const struct timelines *timelines,
				  struct interval_range left[GROUPS], uint64_t time,
				  interval_id *out)
{
	for (size_t group = 0; group < GROUPS; group++) {
		if (seek_in_group(timelines, &left[group], time)) {
			*out = left[group].first;
			return NULL;
		}
	}
	return timelines_malformed(timelines->wall);
}
