#include "causes/blockers.h"

/* A wait that the exit of a child process ended. */
struct exit_wait {
	interval_id interval;
	uint64_t start, child_start;
	uint32_t parent, blocker;
	atomic_bool wakes_descendant; /* after its start, and by that of the next one */
};

/* Threads are numbered depth first, so that a thread's descendants have the next numbers. */
struct relative {
	uint32_t number, descendants, numbered;
	uint32_t leader; /* the first thread of its process */
	uint32_t first_exit_wait, exit_waits;
};

struct block_exits {
	VEC(struct exit_wait) waits;
};

void blockers_deinit(struct blockers *blockers)
{
	vec_each(block, &blockers->of_blocks)
		vec_deinit(&block->waits);
	vec_deinit(&blockers->of_blocks);
	vec_deinit(&blockers->exit_waits);
	vec_deinit(&blockers->reapers);
	vec_deinit(&blockers->relatives);
}

static inline bool is_blocked(const struct interval_block *block, size_t row)
{
	return (interval_state(block, row) == STATE_SLEEPING ||
		interval_state(block, row) == STATE_DISK) &&
	       interval_waker_kind(block, row) >= WAKER_THREAD;
}

/* Timelines are in the order of their starts, so a parent that is not before its child is none. */
static struct pidx_error *relate(struct blockers *blockers)
{
	const struct thread_timeline *threads = blockers->timelines->threads.at;
	uint32_t count = (uint32_t)blockers->timelines->threads.count, numbered = 0;

	TRY(vec_resize(&blockers->relatives, count));
	TRY(vec_resize(&blockers->reapers, count));
	struct relative *relatives = blockers->relatives.at;

	for (uint32_t i = count; i--;)
		if (threads[i].parent < i)
			relatives[threads[i].parent].descendants += relatives[i].descendants + 1;
	for (uint32_t i = 0; i < count; i++) {
		struct relative *parent =
			threads[i].parent < i ? &relatives[threads[i].parent] : NULL;
		uint32_t *next = parent ? &parent->numbered : &numbered;

		relatives[i].number = *next;
		relatives[i].numbered = *next + 1;
		*next += relatives[i].descendants + 1;
		relatives[i].leader = i;
		blockers->reapers.at[i] = parent ? threads[i].parent : NO_TIMELINE;
		if (parent && threads[threads[i].parent].pid == threads[i].pid) {
			relatives[i].leader = parent->leader;
			blockers->reapers.at[i] = blockers->reapers.at[threads[i].parent];
		}
	}
	return NULL;
}

/* Runs the statement after it with `row` and `waker`, for each row of a block that has a waker. */
#define EACH_WAKER(block, row, waker)                                                              \
	for (size_t first_ = 0, taken_ = 0, row, waker;                                            \
	     (block)->wakers[WAIT_WAKER_TIMELINE] && first_ < (block)->rows; first_ += 64)         \
		for (uint64_t left_ = (block)->wakers[WAIT_WAKER_TIMELINE]->present[first_ / 64];  \
		     left_ && ((row) = first_ + (size_t)__builtin_ctzll(left_),                    \
			      (waker) = (size_t)column_at(                                         \
				      &(block)->wakers[WAIT_WAKER_TIMELINE]->numbers, taken_++),   \
			      true);                                                               \
		     left_ &= left_ - 1)

static struct pidx_error *list_exit_waits(void *context, unsigned worker, size_t place)
{
	struct blockers *blockers = context;
	const struct timelines *timelines = blockers->timelines;
	const struct interval_block *block = &timelines->blocks.at[place];

	(void)worker;
	EACH_WAKER(block, row, waker)
	{
		uint32_t parent = blockers->reapers.at[waker];

		if (parent != interval_timeline(block, row) || parent == NO_TIMELINE ||
		    !is_blocked(block, row))
			continue;
		const struct thread_timeline *child =
			&timelines->threads.at[blockers->relatives.at[waker].leader];
		uint64_t end = interval_end(block, row);

		if (child->end <= end || child->end - end <= LONGEST_EXIT_NS)
			TRY(vec_push(&blockers->of_blocks.at[place].waits,
				     (struct exit_wait){ (interval_id)place * BLOCK_ROWS + row,
							 interval_start(block, row), child->start,
							 parent, (uint32_t)waker, false }));
	}
	return NULL;
}

/* A waking from before the waker's own start counts for its first interval. */
static void mark_waking(const struct blockers *blockers, size_t waker, uint64_t woken,
			uint64_t time)
{
	const struct relative *relative = &blockers->relatives.at[waker];
	struct exit_wait *waits = blockers->exit_waits.at + relative->first_exit_wait;
	uint64_t start = blockers->timelines->threads.at[waker].start;

	if (woken >= blockers->relatives.count ||
	    blockers->relatives.at[woken].number - relative->number > relative->descendants)
		return;
	size_t before = COUNT_BEFORE(waits, relative->exit_waits, wait,
				     wait->start < time || wait->start == start);

	if (before)
		atomic_store_explicit(&waits[before - 1].wakes_descendant, true,
				      memory_order_relaxed);
}

static struct pidx_error *mark_wakings(void *context, unsigned worker, size_t place)
{
	const struct blockers *blockers = context;
	const struct interval_block *block = &blockers->timelines->blocks.at[place];

	(void)worker;
	EACH_WAKER(block, row, waker)
	{
		if (blockers->relatives.at[waker].exit_waits > 1 && is_blocked(block, row))
			mark_waking(blockers, waker, interval_timeline(block, row),
				    interval_end(block, row));
	}
	return NULL;
}

static void prefer_long_jobs(struct blockers *blockers)
{
	const struct exit_wait *awaited = NULL;

	for (size_t i = blockers->exit_waits.count; i--;) {
		struct exit_wait *wait = &blockers->exit_waits.at[i];

		if (!awaited || awaited->parent != wait->parent || wait->wakes_descendant ||
		    awaited->child_start > wait->start)
			awaited = wait;
		wait->blocker = awaited->blocker;
	}
}

struct pidx_error *blockers_find(struct blockers *blockers, const struct timelines *timelines)
{
	bool has_choice = false;

	blockers->timelines = timelines;
	TRY(relate(blockers));
	TRY(vec_resize(&blockers->of_blocks, timelines->off_cpu_blocks));
	TRY(parallel_for(timelines->jobs, timelines->off_cpu_blocks, list_exit_waits, blockers));
	vec_each(block, &blockers->of_blocks)
		TRY(vec_append(&blockers->exit_waits, block->waits.at, block->waits.count));
	for (size_t i = blockers->exit_waits.count; i--;) {
		struct relative *parent =
			&blockers->relatives.at[blockers->exit_waits.at[i].parent];

		parent->first_exit_wait = (uint32_t)i;
		has_choice |= ++parent->exit_waits > 1;
	}
	if (has_choice)
		TRY(parallel_for(timelines->jobs, timelines->off_cpu_blocks, mark_wakings,
				 blockers));
	prefer_long_jobs(blockers);
	return NULL;
}

uint32_t blocker_of(const struct blockers *blockers, uint32_t timeline, interval_id interval)
{
	const struct interval_block *block = timelines_block(blockers->timelines, interval);
	const struct relative *relative = &blockers->relatives.at[timeline];

	if (!is_blocked(block, interval % BLOCK_ROWS))
		return NO_TIMELINE;
	if (relative->exit_waits > 1) {
		const struct exit_wait *waits = blockers->exit_waits.at + relative->first_exit_wait,
				       *last = waits + COUNT_BEFORE(waits + 1,
								    relative->exit_waits - 1, wait,
								    wait->interval <= interval);

		if (last->interval == interval)
			return last->blocker;
	}
	return interval_waker(block, interval % BLOCK_ROWS);
}
