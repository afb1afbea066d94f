/* The critical path, on schedules that are written by hand or drawn at random. */
#include "unit.h"

#include "causes/blockers.h"
#include "causes/joined_stacks.h"
#include "causes/parallelism.h"
#include "causes/sweep.h"

enum {
	MS = 1000 * 1000,
	MOST_THREADS = 12,
	LIFETIME = 120 /* of a random schedule */
};

struct schedule {
	struct timelines timelines;
	vec_u32 blockers;
	struct critical_path path;
};

static void schedule_deinit(struct schedule *schedule)
{
	timelines_deinit(&schedule->timelines);
	vec_deinit(&schedule->blockers);
	critical_path_deinit(&schedule->path);
}

static void start_thread(struct schedule *schedule, int32_t pid, uint32_t parent, uint64_t time)
{
	struct timelines *timelines = &schedule->timelines;

	ok(vec_push(&timelines->threads,
		    (struct thread_timeline){ .start = time,
					      .end = time,
					      .first = timelines->intervals.count,
					      .pid = pid,
					      .tid = (int32_t)timelines->threads.count,
					      .parent = parent }));
}

/* Goes on with the last thread. An interval's `thread` is the number of its timeline. */
static void spend(struct schedule *schedule, enum thread_state state, uint32_t waker, uint64_t end)
{
	struct timelines *timelines = &schedule->timelines;
	struct thread_timeline *thread = &timelines->threads.at[timelines->threads.count - 1];

	ok(vec_push(&timelines->intervals,
		    (struct interval){ .start = thread->end,
				       .end = end,
				       .thread = (uint32_t)thread->tid,
				       .waker = waker,
				       .state = (uint8_t)state,
				       .waker_kind =
					       waker == NO_TIMELINE ? WAKER_NONE : WAKER_THREAD }));
	thread->end = end;
	thread->count++;
}

static void run_until(struct schedule *schedule, uint64_t end)
{
	spend(schedule, STATE_RUNNING, NO_TIMELINE, end);
}

static void wait_for(struct schedule *schedule, uint32_t waker, uint64_t end)
{
	spend(schedule, STATE_SLEEPING, waker, end);
}

static void find_path(struct schedule *schedule, uint32_t timeline)
{
	ok(blockers_find(&schedule->timelines, &schedule->blockers));
	ok(critical_path_add(&schedule->path, &schedule->timelines, schedule->blockers.at,
			     timeline));
}

static uint64_t time_in(const struct schedule *schedule, uint32_t timeline)
{
	uint64_t sum = 0;

	vec_each(segment, &schedule->path.segments)
		if (schedule->timelines.intervals.at[segment->interval].thread == timeline)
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
	const struct thread_timeline *thread = &schedule->timelines.threads.at[timeline];

	seen |= 1U << timeline;
	if (time >= thread->end)
		return 0;
	if (time < thread->start)
		return naive_chain(schedule, thread->parent, time, seen, out);
	for (*out = (uint32_t)thread->first; schedule->timelines.intervals.at[*out].end <= time;)
		++*out;
	return 1 + naive_chain(schedule, schedule->blockers.at[*out], time, seen, out + 1);
}

static void check_moment(const struct schedule *schedule, uint32_t timeline,
			 const struct segment *segment, uint64_t time)
{
	uint32_t chain[MOST_THREADS + 1] = { 0 }, hop = segment->hop;
	size_t depth = naive_chain(schedule, timeline, time, 0, chain);

	assert_true(depth);
	assert_int_equal(segment->own, chain[0]);
	assert_int_equal(segment->interval, chain[--depth]);
	for (; depth; hop = schedule->path.hops.at[hop].outer) {
		assert_int_not_equal(hop, NO_HOP);
		assert_int_equal(schedule->path.hops.at[hop].wait, chain[--depth]);
	}
	assert_int_equal(hop, NO_HOP);
}

PROPERTY(critical_path_covers_the_lifetime_as_a_recursive_model_does, 2000)
{
	SCOPED(schedule_deinit) struct schedule schedule = { 0 };

	draw_schedule(&schedule, random);
	uint32_t timeline = (uint32_t)BELOW(schedule.timelines.threads.count);
	uint64_t time = schedule.timelines.threads.at[timeline].start;

	find_path(&schedule, timeline);
	vec_each(segment, &schedule.path.segments) {
		assert_int_equal(segment->start, time);
		assert_true(segment->end > time);
		for (; time < segment->end; time += MS)
			check_moment(&schedule, timeline, segment, time);
	}
	assert_int_equal(time, schedule.timelines.threads.at[timeline].end);
}

PROPERTY(parallelism_is_the_number_of_running_threads, 300)
{
	SCOPED(schedule_deinit) struct schedule schedule = { 0 };
	SCOPED(vec_deinit) parallelism steps = { 0 };

	draw_schedule(&schedule, random);
	ok(parallelism_count(&schedule.timelines, &steps));
	for (uint64_t time = 0; time < 2ULL * LIFETIME * MS; time += MS) {
		uint64_t running = 0;

		vec_each(interval, &schedule.timelines.intervals)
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
	SCOPED(dict_deinit) joined_stacks stacks = { 0 };
	uint32_t stack = NO_STACK;

	for (uint32_t i = 0; i < 1000; i++)
		ok(joined_stacks_add(&stacks, (struct stack_piece){ stack, i, i }, &stack));
	assert_int_equal(stacks.at[stack].key.name, 999);
	stack = stacks.at[stack].key.outer;
	assert_int_equal(stacks.at[stack].key.name, NAME_OF_OMISSION);
	for (uint32_t i = MOST_PIECES - 1; i--;) {
		stack = stacks.at[stack].key.outer;
		assert_int_equal(stacks.at[stack].key.name, i);
	}
	assert_int_equal(stacks.at[stack].key.outer, NO_STACK);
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
