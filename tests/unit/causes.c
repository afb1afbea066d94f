/* The critical path, on schedules that are written by hand or drawn at random. */
#include "unit.h"

#include "causes/blockers.h"
#include "causes/joined_stacks.h"
#include "causes/parallelism.h"
#include "causes/sweep.h"

enum {
	MS = 1000 * 1000,
	MOST_THREADS = 12,
	MOST_ROWS = 150, /* of a block */
	LIFETIME = 120	 /* of a random schedule */
};

struct life {
	uint64_t start, end;
	size_t first, count; /* of the intervals */
	uint32_t parent;
};

/* Plain data, which `store` then puts into columns. A thread's number is that of its timeline. */
struct schedule {
	VEC(struct life) lives;
	VEC(struct index_thread) threads;
	VEC(struct interval) intervals;
	struct pidx_index wall;
	struct timelines timelines;
	struct blockers blockers;
	struct sweep path;
};

static void schedule_deinit(struct schedule *schedule)
{
	vec_deinit(&schedule->lives);
	vec_deinit(&schedule->threads);
	vec_deinit(&schedule->intervals);
	schedule->timelines.wall = NULL;
	timelines_deinit(&schedule->timelines);
	blockers_deinit(&schedule->blockers);
	sweep_deinit(&schedule->path);
}

static void start_thread(struct schedule *schedule, int32_t pid, uint32_t parent, uint64_t time)
{
	ok(vec_push(&schedule->threads,
		    (struct index_thread){ pid, (int32_t)schedule->lives.count, 0 }));
	ok(vec_push(&schedule->lives,
		    (struct life){ time, time, schedule->intervals.count, 0, parent }));
}

/* Goes on with the last thread. */
static void spend(struct schedule *schedule, enum thread_state state, uint32_t waker, uint64_t end)
{
	struct life *life = &schedule->lives.at[schedule->lives.count - 1];

	ok(vec_push(&schedule->intervals,
		    (struct interval){ .start = life->end,
				       .end = end,
				       .thread = (uint32_t)schedule->lives.count - 1,
				       .waker = waker,
				       .state = (uint8_t)state,
				       .waker_kind =
					       waker == NO_TIMELINE ? WAKER_NONE : WAKER_THREAD }));
	life->end = end;
	life->count++;
}

static struct column column_of(struct arena *arena, const uint64_t *values, size_t count)
{
	SCOPED(vec_deinit) vec_u8 encoded = { 0 };
	struct column column;

	ok(column_encode(values, count, &encoded));
	ok(columns_end(&encoded));
	assert_true(columns_decode(
		(struct bytes){ arena_copy(arena, encoded.at, encoded.count), encoded.count },
		&column, 1));
	return column;
}

/* A row's stack is its place among the schedule's intervals. */
static void store_block(struct schedule *schedule, const uint32_t *places, size_t rows)
{
	struct arena *arena = schedule->timelines.arenas;
	uint64_t values[COLUMNS][MOST_ROWS] = { 0 }, flags[MOST_ROWS], present[MOST_ROWS],
		 wakers[MOST_ROWS];
	struct interval_block block = { .rows = rows };
	struct sparse_column *sparse;
	size_t woken = 0;

	for (size_t row = 0; row < rows; row++) {
		const struct interval *interval = &schedule->intervals.at[places[row]];

		values[COLUMN_TIME][row] = interval->start;
		values[COLUMN_PERIOD][row] = interval->end - interval->start;
		values[COLUMN_THREAD][row] = values[COLUMN_ORDER][row] = interval->thread;
		values[COLUMN_STACK][row] = places[row];
		flags[row] = interval->state | interval->waker_kind << WAIT_WAKER_KIND_SHIFT;
		wakers[woken] = interval->waker;
		woken += present[row] = interval->waker != NO_TIMELINE;
	}
	for (size_t i = 0; i < COLUMNS; i++)
		block.columns[i] = column_of(arena, values[i], rows);
	block.flags = column_of(arena, flags, rows);
	const struct column bits = column_of(arena, present, rows),
			    numbers = column_of(arena, wakers, woken);

	ok(arena_new(arena, &sparse, 1));
	assert_true(sparse_column_init(sparse, &bits, &numbers));
	block.wakers[WAIT_WAKER_TIMELINE] = sparse;
	ok(vec_push(&schedule->timelines.blocks, block));
}

static void store(struct schedule *schedule, size_t block_rows)
{
	struct timelines *timelines = &schedule->timelines;

	schedule->wall = (struct pidx_index){ .path = "schedule",
					      .tables.threads = schedule->threads.at,
					      .summary.last_time = 2ULL * LIFETIME * MS };
	*timelines = (struct timelines){ &schedule->wall, .jobs = ONE_JOB,
					 .summary.timelines = (uint32_t)schedule->lives.count,
					 .rows = schedule->intervals.count };
	for (size_t group = 0; group < GROUPS; group++) {
		SCOPED(vec_deinit) vec_u32 places = { 0 };

		timelines->off_cpu_blocks = timelines->blocks.count;
		for (uint32_t i = 0; i < schedule->intervals.count; i++)
			if ((schedule->intervals.at[i].state == STATE_RUNNING) ==
			    (group == GROUP_OTHER))
				ok(vec_push(&places, i));
		for (size_t i = 0; i < places.count; i += block_rows)
			store_block(schedule, places.at + i,
				    places.count - i < block_rows ? places.count - i : block_rows);
	}
	ok(timelines_list_threads(timelines));
	/* These schedules have no waits that stand for the forks. */
	for (size_t i = 0; i < schedule->lives.count; i++)
		timelines->threads.at[i].parent = schedule->lives.at[i].parent;
}

static uint32_t place_of(const struct schedule *schedule, interval_id id)
{
	return timelines_interval(&schedule->timelines, id).stack;
}

static void run_until(struct schedule *schedule, uint64_t end)
{
	spend(schedule, STATE_RUNNING, NO_TIMELINE, end);
}

static void wait_for(struct schedule *schedule, uint32_t waker, uint64_t end)
{
	spend(schedule, STATE_SLEEPING, waker, end);
}

static void find_blockers(struct schedule *schedule, size_t block_rows)
{
	store(schedule, block_rows);
	ok(blockers_find(&schedule->blockers, &schedule->timelines));
	schedule->path.blockers = &schedule->blockers;
}

static void find_path(struct schedule *schedule, uint32_t timeline)
{
	find_blockers(schedule, MOST_ROWS);
	ok(sweep_part(&schedule->path, timeline, schedule->lives.at[timeline].start,
		      schedule->lives.at[timeline].end));
}

static uint64_t time_in(const struct schedule *schedule, uint32_t timeline)
{
	uint64_t sum = 0;

	vec_each(segment, &schedule->path.segments)
		if (timelines_interval(&schedule->timelines, segment->interval).thread == timeline)
			sum += segment->end - segment->start;
	return sum;
}

/* Wakers and parents are drawn blindly, as if most records were lost: they may be asleep, unborn
 * or gone, and wait for each other. */
static void draw_schedule(struct schedule *schedule, uint64_t *random)
{
	uint32_t count = 1 + (uint32_t)BELOW(MOST_THREADS);

	for (uint64_t i = 0, start = 0; i < count; i++, start += BELOW(LIFETIME / count)) {
		uint64_t end = start + 1 + BELOW(LIFETIME - start);

		start_thread(schedule, (int32_t)BELOW(count),
			     BELOW(4) ? (uint32_t)BELOW(i + 1 + !BELOW(9) * (count - i - 1))
				      : NO_TIMELINE,
			     start * MS);
		for (uint64_t time = start; time < end;) {
			time += 1 + BELOW(20);
			spend(schedule, BELOW(2) ? STATE_SLEEPING : BELOW(THREAD_STATES),
			      BELOW(6) ? (uint32_t)BELOW(count) : NO_TIMELINE, time * MS);
		}
	}
}

/* The intervals of the chain at one moment, found from scratch. Returns how many there are. */
// NOLINTNEXTLINE(misc-no-recursion)
static size_t naive_chain(const struct schedule *schedule, uint32_t timeline, uint64_t time,
			  unsigned seen, uint32_t *out)
{
	if (timeline == NO_TIMELINE || seen >> timeline & 1)
		return 0;
	const struct life *thread = &schedule->lives.at[timeline];
	struct thread_timeline stored = schedule->timelines.threads.at[timeline];
	interval_id id;

	seen |= 1U << timeline;
	if (time >= thread->end)
		return 0;
	if (time < thread->start)
		return naive_chain(schedule, thread->parent, time, seen, out);
	for (*out = (uint32_t)thread->first; schedule->intervals.at[*out].end <= time;)
		++*out;
	ok(timelines_seek(&schedule->timelines, stored.groups, time, &id));
	assert_int_equal(place_of(schedule, id), *out);
	return 1 + naive_chain(schedule, blocker_of(&schedule->blockers, timeline, id), time, seen,
			       out + 1);
}

static void check_moment(const struct schedule *schedule, uint32_t timeline,
			 const struct segment *segment, uint64_t time)
{
	uint32_t chain[MOST_THREADS + 1] = { 0 }, hop = segment->hop;
	size_t depth = naive_chain(schedule, timeline, time, 0, chain);

	assert_true(depth);
	assert_int_equal(place_of(schedule, segment->own), chain[0]);
	assert_int_equal(place_of(schedule, segment->interval), chain[--depth]);
	for (; depth; hop = schedule->path.hops.at[hop].outer) {
		assert_int_not_equal(hop, NO_HOP);
		assert_int_equal(place_of(schedule, schedule->path.hops.at[hop].wait),
				 chain[--depth]);
	}
	assert_int_equal(hop, NO_HOP);
}

PROPERTY(critical_path_covers_the_lifetime_as_a_recursive_model_does, 2000)
{
	SCOPED(schedule_deinit) struct schedule schedule = { 0 };

	draw_schedule(&schedule, random);
	uint32_t timeline = (uint32_t)BELOW(schedule.lives.count);
	struct life life = schedule.lives.at[timeline];
	uint64_t time = life.start;

	find_blockers(&schedule, 1 + BELOW(BELOW(2) ? 5 : MOST_ROWS));
	/* However the lifetime is divided, no segment is cut: each ends on a millisecond. */
	for (uint64_t start = life.start, end; start < life.end; start = end) {
		end = start + BELOW(2 * (life.end - start) / MS + 3) * MS / 2;
		end = end < life.end ? end : life.end;
		ok(sweep_part(&schedule.path, timeline, start, end));
		vec_each(segment, &schedule.path.segments) {
			assert_int_equal(segment->start, time);
			assert_true(segment->end > time);
			for (; time < segment->end; time += MS)
				check_moment(&schedule, timeline, segment, time);
		}
	}
	assert_int_equal(time, life.end);
}

PROPERTY(parallelism_is_the_number_of_running_threads, 300)
{
	SCOPED(schedule_deinit) struct schedule schedule = { 0 };
	SCOPED(parallelism_deinit) struct parallelism steps = { 0 };

	draw_schedule(&schedule, random);
	store(&schedule, 1 + BELOW(MOST_ROWS));
	ok(parallelism_count(&schedule.timelines, &steps));
	for (uint64_t time = 0; time < 2ULL * LIFETIME * MS; time += MS) {
		uint64_t running = 0;

		vec_each(interval, &schedule.intervals)
			running += interval->state == STATE_RUNNING && interval->start <= time &&
				   time < interval->end;
		assert_int_equal(parallelism_at(&steps, time), running);
	}
}

/* A token goes round a ring, so that at any time all threads but one wait, each for the last. */
TEST(critical_path_meets_each_wait_of_a_ring_once)
{
	SCOPED(schedule_deinit) struct schedule schedule = { 0 };
	const uint32_t threads = 100, rounds = 50;

	for (uint32_t i = 0; i < threads; i++) {
		start_thread(&schedule, 1, NO_TIMELINE, 0);
		for (uint32_t turn = i; turn < threads * rounds; turn += threads) {
			if (turn)
				wait_for(&schedule, (i + threads - 1) % threads, turn);
			run_until(&schedule, turn + 1);
		}
	}
	find_path(&schedule, threads - 1);
	assert_int_equal(schedule.path.segments.count, threads * rounds);
	assert_int_equal(schedule.path.hops.count, (threads - 1) * rounds);
	for (uint32_t i = 0; i < threads; i++)
		assert_int_equal(time_in(&schedule, i), rounds);
}

TEST(a_long_chain_of_joined_stacks_keeps_its_start_and_its_last_piece)
{
	SCOPED(joined_stacks_deinit) struct joined_stacks stacks = JOINED_STACKS_INITIALIZER;
	uint32_t stack = NO_STACK;

	for (uint32_t i = 0; i < 1000; i++)
		ok(joined_stacks_add(&stacks, (struct stack_piece){ stack, i, i }, i, &stack));
	assert_int_equal(stacks.all.at[stack].key.name, 999);
	stack = stacks.all.at[stack].key.outer;
	assert_int_equal(stacks.all.at[stack].key.name, NAME_OF_OMISSION);
	for (uint32_t i = MOST_PIECES - 1; i--;) {
		stack = stacks.all.at[stack].key.outer;
		assert_int_equal(stacks.all.at[stack].key.name, i);
	}
	assert_int_equal(stacks.all.at[stack].key.outer, NO_STACK);
}

/* Jobs 1 and 2 start together. Job 3 starts when 1 ends, and ends last; 2 ends in between. */
static void write_build(struct schedule *schedule, int32_t pid_step, bool wakes_last_job)
{
	start_thread(schedule, 1, NO_TIMELINE, 0);
	run_until(schedule, 10ULL * MS);
	wait_for(schedule, 1, 100ULL * MS);
	run_until(schedule, 110ULL * MS);
	wait_for(schedule, 2, 300ULL * MS);
	run_until(schedule, 310ULL * MS);
	wait_for(schedule, 3, 400ULL * MS);
	start_thread(schedule, 1 + pid_step, 0, 1ULL * MS);
	run_until(schedule, 100ULL * MS);
	start_thread(schedule, 1 + 2 * pid_step, 0, 2ULL * MS);
	run_until(schedule, 300ULL * MS);
	start_thread(schedule, 1 + 3 * pid_step, 0, 105ULL * MS);
	if (wakes_last_job)
		wait_for(schedule, 0, 305ULL * MS);
	run_until(schedule, 400ULL * MS);
	find_path(schedule, 0);
}

TEST(critical_path_passes_over_a_job_that_ends_while_a_longer_one_runs)
{
	SCOPED(schedule_deinit) struct schedule schedule = { 0 };

	write_build(&schedule, 1, false);
	assert_int_equal(time_in(&schedule, 1), 90 * MS);
	assert_int_equal(time_in(&schedule, 2), 0);
	assert_int_equal(time_in(&schedule, 3), 280 * MS);
}

TEST(critical_path_keeps_a_job_whose_end_let_the_parent_wake_the_longer_one)
{
	SCOPED(schedule_deinit) struct schedule schedule = { 0 };

	write_build(&schedule, 1, true);
	assert_int_equal(time_in(&schedule, 2), 280 * MS);
	assert_int_equal(time_in(&schedule, 3), 90 * MS);
}

TEST(critical_path_gives_each_join_to_its_own_thread)
{
	SCOPED(schedule_deinit) struct schedule schedule = { 0 };

	write_build(&schedule, 0, false);
	assert_int_equal(time_in(&schedule, 2), 190 * MS);
}
