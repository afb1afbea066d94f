/* Hands each event to the threads that it concerns, and knows which life of a tid that is. */
#include "waits/replay.h"

#include "base/dict.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "waits/exits.h"
#include "waits/follower.h"
#include "waits/order.h"

enum {
	RECENT_TIDS = 1024
};

/* Only a thread whose own switches or samples are recorded has a life. */
struct known_tid {
	int32_t key;
	uint32_t life; /* the latest, or NO_TIMELINE */
	uint32_t sampled_stops, recorded_stops;
	uint32_t sampled_returns; /* not counted in a system-wide recording, which has them all */
	struct phase *room;	  /* which its lives share */
	size_t room_size;
	bool is_watched, has_records, was_present;
};

struct known_tids {
	DICT(struct known_tid) all;
	uint32_t recent[RECENT_TIDS]; /* in `all`, by the low bits; may be stale */
};

struct process {
	int32_t key;
	uint32_t creator_plus_one, threads;
	uint64_t last_exec;
};

struct live_thread {
	struct follower follower;
	uint32_t creator;
	bool has_pid;
};

struct replay {
	struct circumstances all;
	struct schedule *out;
	struct known_tids tids;
	VEC(struct known_tids) shares; /* the same, of each share of the events */
	DICT(struct process) processes;
	VEC(struct live_thread) threads;    /* by life */
	uint32_t recent_lives[RECENT_TIDS]; /* by the low bits of a tid; may be stale */
	struct jobs jobs;
	vec_u32 order; /* only where a step before the replay needs it */
	struct phase *rooms;
	vec_keyed fresh_pages; /* of those: how soon each is needed, and its offset */
	vec_u64 last_stops;    /* by CPU: of those that name no next thread */
};

static void life_deinit(struct life *life)
{
	vec_deinit(&life->samples);
}

void schedule_deinit(struct schedule *schedule)
{
	vec_each(life, &schedule->lives)
		life_deinit(life);
	vec_deinit(&schedule->lives);
	vec_deinit(&schedule->endings);
	arena_deinit(&schedule->phases);
}

static void replay_deinit(struct replay *replay)
{
	vec_each(thread, &replay->threads)
		life_deinit(&thread->follower.life);
	vec_deinit(&replay->threads);
	vec_deinit(&replay->all.losses.list);
	vec_deinit(&replay->last_stops);
	vec_deinit(&replay->order);
	vec_deinit(&replay->fresh_pages);
	dict_deinit(&replay->tids.all);
	vec_each(share, &replay->shares)
		dict_deinit(&share->all);
	vec_deinit(&replay->shares);
	dict_deinit(&replay->processes);
}

static bool is_waking(const struct sched_event *event)
{
	return event->kind == SCHED_WAKING || event->kind == SCHED_WAKING_NEW;
}

static inline struct known_tid *look_up(struct known_tids *tids, int32_t tid)
{
	uint32_t *recent = &tids->recent[(uint32_t)tid % RECENT_TIDS];

	if (*recent < tids->all.count && tids->all.at[*recent].key == tid)
		return &tids->all.at[*recent];
	struct known_tid *known = dict_find(&tids->all, &(int32_t){ tid });

	if (known)
		*recent = (uint32_t)(known - tids->all.at);
	return known;
}

static inline struct pidx_error *list_tid(struct known_tids *tids, int32_t tid,
					  struct known_tid **out)
{
	*out = look_up(tids, tid);
	return *out ? NULL : dict_get(&tids->all, &(int32_t){ tid }, out);
}

/* A waker may be a stranger to the recording: its sample also goes to the events of the woken. */
static struct pidx_error *list_share(void *context, unsigned worker, size_t share)
{
	struct replay *replay = context;
	const struct evidence *evidence = replay->all.evidence;
	struct known_tids *tids = &replay->shares.at[share];
	size_t end = evidence_share(evidence, share + 1, replay->shares.count);

	(void)worker;
	for (size_t i = evidence_share(evidence, share, replay->shares.count); i < end; i++) {
		struct sched_event room;
		const struct sched_event *event = evidence_event(evidence, i, &room);
		struct known_tid *known;

		if (event->kind == SCHED_SWITCH && event->other > 0 && !evidence->is_system_wide) {
			TRY(list_tid(tids, event->other, &known));
			known->sampled_returns++;
		}
		if (event->tid <= 0 || event->kind == SCHED_LOSS || is_waking(event))
			continue;
		TRY(list_tid(tids, event->tid, &known));
		known->sampled_stops += event->kind == SCHED_SWITCH || event->kind == SCHED_STOP;
		known->recorded_stops += event->kind == SCHED_OUT;
		known->has_records |= event->kind == SCHED_OUT || event->kind == SCHED_IN;
		known->was_present |= event->kind == SCHED_PRESENT;
		known->is_watched |= event->kind != SCHED_PRESENT;
	}
	return NULL;
}

static struct pidx_error *list_tids(struct replay *replay)
{
	struct jobs jobs = replay->jobs;
	struct known_tid *known;

	TRY(vec_resize(&replay->shares, jobs.count));
	TRY(parallel_for(jobs, jobs.count, list_share, replay));
	vec_each(share, &replay->shares) {
		vec_each(part, &share->all) {
			TRY(dict_get(&replay->tids.all, &part->key, &known));
			known->life = NO_TIMELINE;
			known->sampled_stops += part->sampled_stops;
			known->sampled_returns += part->sampled_returns;
			known->recorded_stops += part->recorded_stops;
			known->has_records |= part->has_records;
			known->was_present |= part->was_present;
			known->is_watched |= part->is_watched;
		}
	}
	return NULL;
}

static bool has_life(const struct replay *replay, const struct known_tid *known)
{
	return known->is_watched || replay->all.evidence->is_system_wide;
}

static inline struct known_tid *find_tid(struct replay *replay, int32_t tid)
{
	struct known_tid *known = tid > 0 ? look_up(&replay->tids, tid) : NULL;

	return known && has_life(replay, known) ? known : NULL;
}

/*
 * A run and a wait for each stop, and unknown time before each return that is not recorded. A long
 * loss on one CPU adds that to any wait.
 */
static size_t expected_phases(const struct evidence *evidence, const struct known_tid *known)
{
	size_t stops = known->has_records ? known->recorded_stops : known->sampled_stops,
	       returns = known->has_records || evidence->is_system_wide ? stops
									: known->sampled_returns;

	if (evidence->traits.has_losses)
		returns = 0;
	return 2 * stops + (returns < stops ? stops - returns : 0) + SPARE_PHASES;
}

/* Each tid fills its room at an even pace, as far as can be known. */
static struct pidx_error *make_rooms(struct replay *replay)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };
	size_t count = 0;

	vec_each(known, &replay->tids.all)
		count += known->room_size = expected_phases(replay->all.evidence, known);
	TRY(arena_new(&replay->out->phases, &replay->rooms, count));
	size_t start = 0, page = HUGE_PAGE - (uintptr_t)replay->rooms % HUGE_PAGE;

	vec_each(known, &replay->tids.all) {
		size_t size = known->room_size * sizeof(struct phase);

		known->room = replay->rooms + start / sizeof(struct phase);
		for (; page < start + size && page + HUGE_PAGE <= count * sizeof(struct phase);
		     page += HUGE_PAGE)
			TRY(vec_push(&replay->fresh_pages,
				     (struct keyed){ 100ULL * (page - start) / size, page }));
		start += size;
	}
	return sort_keyed(&replay->fresh_pages, &spare);
}

/* Clearing fresh memory would be half of the replay, which is serial. */
static struct pidx_error *fetch_pages(void *context)
{
	const struct replay *replay = context;

	vec_each(page, &replay->fresh_pages)
		table_populate((char *)replay->rooms + page->value, HUGE_PAGE);
	return NULL;
}

static struct pidx_error *begin_life(struct replay *replay, struct known_tid *known, uint64_t time)
{
	struct live_thread thread = { .follower = { .life = { .pid = known->key,
							      .tid = known->key },
						    .all = &replay->all,
						    .has_records = known->has_records },
				      .creator = NO_TIMELINE };

	if (known->life == NO_TIMELINE) {
		thread.follower.life.phases.at = known->room;
		thread.follower.life.phases.room = known->room_size;
	} else {
		TRY(follower_finish(&replay->threads.at[known->life].follower, time));
		follower_take_room(&thread.follower, &replay->threads.at[known->life].follower);
	}
	follower_begin(&thread.follower, time);
	known->life = (uint32_t)replay->threads.count;
	return vec_push(&replay->threads, thread);
}

/* After its exit a thread may be switched a few times more, and sampled during the last. */
static bool is_another(const struct replay *replay, const struct follower *follower,
		       const struct sched_event *event)
{
	struct loss since = { follower->seen, event->time, ANY_CPU };

	if (!follower->has_exited)
		return false;
	if (follower->is_dead)
		return event->time > follower->seen + SWITCH_NS;
	return event->kind == SCHED_EXEC || losses_within(&replay->all.losses, &since);
}

static struct pidx_error *look_up_thread(struct replay *replay, int32_t tid,
					 const struct sched_event *event, struct live_thread **out)
{
	struct known_tid *known = find_tid(replay, tid);

	*out = NULL;
	if (!known)
		return NULL;
	if (known->life == NO_TIMELINE)
		TRY(begin_life(replay, known,
			       known->was_present ? replay->all.evidence->start : event->time));
	else if (is_another(replay, &replay->threads.at[known->life].follower, event))
		TRY(begin_life(replay, known, event->time));
	if (!replay->threads.at[known->life].follower.is_dead)
		*out = &replay->threads.at[known->life];
	replay->recent_lives[(uint32_t)tid % RECENT_TIDS] = known->life;
	return NULL;
}

/* Sets *out to NULL for a thread that has no life. It is valid until the next life begins. */
static inline struct pidx_error *find_thread(struct replay *replay, int32_t tid,
					     const struct sched_event *event,
					     struct live_thread **out)
{
	uint32_t life = replay->recent_lives[(uint32_t)tid % RECENT_TIDS];

	/* A life that another has followed counts as exited. */
	if (life >= replay->threads.count || replay->threads.at[life].follower.life.tid != tid ||
	    replay->threads.at[life].follower.has_exited)
		return look_up_thread(replay, tid, event, out);
	*out = &replay->threads.at[life];
	return NULL;
}

static uint32_t life_of(const struct replay *replay, const struct live_thread *thread)
{
	return thread ? (uint32_t)(thread - replay->threads.at) : NO_TIMELINE;
}

static struct pidx_error *learn_pid(struct replay *replay, struct live_thread *thread, int32_t pid)
{
	struct process *process;

	if (thread->has_pid || pid <= 0)
		return NULL;
	thread->has_pid = true;
	thread->follower.life.pid = pid;
	TRY(dict_get(&replay->processes, &pid, &process));
	process->threads++;
	return NULL;
}

/* Where every stop on a CPU is sampled, whoever runs there began at the last. */
static struct pidx_error *start_after_stop(struct replay *replay, const struct sched_event *event,
					   struct follower *follower)
{
	if (event->cpu < 0 || !replay->all.evidence->is_system_wide)
		return NULL;
	if ((size_t)event->cpu >= replay->last_stops.count) {
		if (event->kind != SCHED_STOP)
			return NULL;
		TRY(vec_resize(&replay->last_stops, (size_t)event->cpu + 1));
	}
	uint64_t last = replay->last_stops.at[event->cpu];
	struct loss since = { last, event->time, event->cpu };

	if (event->kind == SCHED_STOP)
		replay->last_stops.at[event->cpu] = event->time;
	if (!follower || follower->has_records || follower->now.state == STATE_RUNNING ||
	    last <= follower->since || losses_within(&replay->all.losses, &since))
		return NULL;
	return follower_start(follower, last, event->cpu);
}

static struct pidx_error *fork_thread(struct replay *replay, struct known_tid *known,
				      struct waker parent)
{
	TRY(begin_life(replay, known, parent.event->time));
	parent.kind = WAKER_FORK;
	replay->threads.at[known->life].creator = parent.life;
	follower_fork(&replay->threads.at[known->life].follower, parent);
	return NULL;
}

static struct pidx_error *take_fork(struct replay *replay, const struct sched_event *event)
{
	struct known_tid *known = find_tid(replay, event->tid);
	struct live_thread *parent;
	struct process *process;

	if (!known)
		return NULL;
	TRY(find_thread(replay, event->other, event, &parent));
	uint32_t creator = life_of(replay, parent);

	if (parent) {
		TRY(start_after_stop(replay, event, &parent->follower));
		TRY(follower_take(&parent->follower, event));
	}
	if (event->pid == event->tid) {
		TRY(dict_get(&replay->processes, &event->pid, &process));
		*process = (struct process){ .key = event->pid, .creator_plus_one = creator + 1 };
	}
	TRY(fork_thread(replay, known, (struct waker){ .event = event, .life = creator }));
	return learn_pid(replay, &replay->threads.at[known->life], event->pid);
}

static struct pidx_error *take_waking(struct replay *replay, const struct sched_event *event,
				      uint32_t own)
{
	struct known_tid *known =
		event->kind == SCHED_WAKING_NEW ? find_tid(replay, event->other) : NULL;
	struct waker waker = { event, own, event->waker_kind };
	struct live_thread *woken;

	if (waker.kind == WAKER_THREAD && event->tid <= 0)
		waker.kind = WAKER_UNKNOWN;
	if (waker.kind != WAKER_THREAD)
		waker.life = NO_TIMELINE;
	if (known && waker.kind == WAKER_THREAD &&
	    (known->life == NO_TIMELINE || replay->threads.at[known->life].follower.has_exited))
		return fork_thread(replay, known, waker);
	TRY(find_thread(replay, event->other, event, &woken));
	return woken ? follower_wake(&woken->follower, waker) : NULL;
}

static struct pidx_error *note_ending(struct replay *replay, const struct sched_event *event,
				      const struct live_thread *thread)
{
	struct process *process;

	TRY(dict_get(&replay->processes, &thread->follower.life.pid, &process));
	if (event->kind == SCHED_EXEC) {
		process->last_exec = event->time;
		process->threads = 1;
	} else if (process->threads) {
		process->threads--;
	}
	return vec_push(&replay->out->endings,
			(struct ending){ event, life_of(replay, thread), thread->creator,
					 process->creator_plus_one - 1, !process->threads });
}

static struct pidx_error *take_event(struct replay *replay, const struct sched_event *event)
{
	struct live_thread *thread;

	if (event->kind == SCHED_LOSS)
		return NULL;
	if (event->kind == SCHED_FORK)
		return take_fork(replay, event);
	TRY(find_thread(replay, event->tid, event, &thread));
	if (event->kind == SCHED_STOP || replay->last_stops.count)
		TRY(start_after_stop(replay, event, thread ? &thread->follower : NULL));
	if (thread) {
		TRY(learn_pid(replay, thread, event->pid));
		TRY(follower_take(&thread->follower, event));
	}
	if (is_waking(event))
		return take_waking(replay, event, life_of(replay, thread));
	if (thread && (event->kind == SCHED_EXIT || event->kind == SCHED_EXEC))
		return note_ending(replay, event, thread);
	if (event->kind != SCHED_SWITCH)
		return NULL;
	TRY(find_thread(replay, event->other, event, &thread));
	return thread && !thread->follower.has_records
		       ? follower_start(&thread->follower, event->time, event->cpu)
		       : NULL;
}

/* No thread outlives another's exec. The one that calls it goes on under the leader's tid. */
static struct pidx_error *finish_lives(struct replay *replay)
{
	TRY(vec_reserve(&replay->out->lives, replay->threads.count));
	vec_each(thread, &replay->threads) {
		struct follower *follower = &thread->follower;
		const struct process *process = dict_find(&replay->processes, &follower->life.pid);

		TRY(follower_finish(follower, process && process->last_exec > follower->seen
						      ? process->last_exec
						      : replay->all.evidence->end));
		replay->out->lives.at[replay->out->lives.count++] = follower->life;
		follower->life = (struct life){ 0 };
	}
	return NULL;
}

static struct pidx_error *take_events(void *context, const uint32_t *numbers, size_t count)
{
	struct replay *replay = context;
	const struct evidence *evidence = replay->all.evidence;

	for (size_t i = 0; i < count; i++) {
		struct sched_event room; /* the schedule points to no switch record */

		TRY(take_event(replay, evidence_listed_event(evidence, numbers, count, i, &room)));
	}
	return NULL;
}

static struct pidx_error *take_all(void *context)
{
	struct replay *replay = context;

	TRY(replay->order.count
		    ? take_events(replay, replay->order.at, replay->order.count)
		    : evidence_in_order(replay->all.evidence, replay->jobs, take_events, replay));
	return finish_lives(replay);
}

struct pidx_error *schedule_replay(struct evidence *evidence, struct jobs jobs,
				   struct schedule *out)
{
	SCOPED(replay_deinit)
	struct replay replay = { .all = { .evidence = evidence, .phases = &out->phases },
				 .out = out,
				 .jobs = jobs };

	if (evidence->traits.has_other_namespace || evidence->traits.has_losses)
		TRY(evidence_sort(evidence, jobs, &replay.order));
	TRY(evidence_unify_tids(evidence, &replay.order));
	TRY(losses_find(evidence, &replay.order, &replay.all.losses));
	TRY(list_tids(&replay));
	TRY(make_rooms(&replay));
	TRY(jobs.count > 1 ? parallel_beside(jobs, take_all, fetch_pages, &replay)
			   : take_all(&replay));
	out->estimated_returns = replay.all.estimated_returns;
	return evidence->is_system_wide && evidence->has_wakings
		       ? NULL
		       : exits_explain(evidence, jobs, out);
}
