#include "waits/follower.h"

/* Unless all wakings are recorded, only a wait this short is put down to one that came early. */
#define SHORT_WAIT_NS 2000000

static uint64_t later(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static bool is_blocked(const struct phase *phase)
{
	return phase->state == STATE_SLEEPING || phase->state == STATE_DISK;
}

static bool returns_are_recorded(const struct follower *follower)
{
	return follower->has_records || follower->all->evidence->is_system_wide;
}

static void set_waker(struct phase *phase, struct waker waker, uint64_t time)
{
	phase->woken_at = time;
	phase->waking = waker.event;
	phase->waker = waker.life;
	phase->waker_kind = waker.kind & 127;
}

/* In place: copying one that was just made by member would stall. */
static inline void begin_phase(struct phase *phase, enum thread_state state, enum doubt doubt,
			       int32_t cpu)
{
	memset(phase, 0, sizeof(*phase));
	phase->waker = NO_TIMELINE;
	phase->cpu = (int16_t)cpu;
	phase->state = state & 15;
	phase->doubt = doubt & 15;
}

/* Off the CPUs that were recorded, it may have been woken and run on another any number of times.
 */
static void doubt_wait(struct phase *wait)
{
	const struct sched_event *stop = wait->stop;

	begin_phase(wait, STATE_UNKNOWN, DOUBT_NO_RETURN, ANY_CPU);
	wait->stop = stop;
}

static struct pidx_error *double_room(struct follower *follower)
{
	struct life *life = &follower->life;
	const struct phase *old = life->phases.at;

	life->phases.room = 2 * life->phases.count + SPARE_PHASES;
	TRY(arena_new(follower->all->phases, &life->phases.at, life->phases.room));
	if (old)
		memcpy(life->phases.at, old, life->phases.count * sizeof(*old));
	return NULL;
}

void follower_take_room(struct follower *follower, struct follower *finished)
{
	struct life *old = &finished->life;

	follower->life.phases.at = old->phases.at + old->phases.count;
	follower->life.phases.room = old->phases.room - old->phases.count;
	old->phases.room = old->phases.count;
}

static struct pidx_error *end_phase(struct follower *follower, uint64_t time)
{
	if (time > follower->since) {
		if (follower->now.state == STATE_RUNNING)
			follower->unsampled_ns += time - follower->since;
		else if (follower->all->evidence->misses_cpus)
			doubt_wait(&follower->now);
		if (follower->life.phases.count == follower->life.phases.room)
			TRY(double_room(follower));
		struct phase *ended = &follower->life.phases.at[follower->life.phases.count++];

		*ended = follower->now;
		ended->end = follower->since = time;
		__builtin_prefetch(ended + 3, 1);
	}
	follower->stray = 0;
	return NULL;
}

static inline struct pidx_error *turn(struct follower *follower, uint64_t time,
				      enum thread_state state, enum doubt doubt, int32_t cpu)
{
	TRY(end_phase(follower, time));
	begin_phase(&follower->now, state, doubt, cpu);
	return NULL;
}

/* From `time` on, it may have run or not. */
static struct pidx_error *turn_unknown(struct follower *follower, uint64_t time, enum doubt doubt)
{
	const struct sched_event *stop = doubt == DOUBT_NO_RETURN ? follower->now.stop : NULL;

	if (is_blocked(&follower->now) && !follower->now.waker_kind)
		follower->now.waker_kind = WAKER_UNKNOWN;
	follower->now.is_cut_short = true;
	TRY(turn(follower, time, STATE_UNKNOWN, doubt, ANY_CPU));
	follower->now.stop = stop;
	return NULL;
}

/* A waker on another CPU may be quicker than the switch, and then no other waking follows. */
static void explain_wait(struct follower *follower, uint64_t end)
{
	const struct phase *early = &follower->early;
	const struct evidence *evidence = follower->all->evidence;
	bool has_all_wakings = evidence->is_system_wide && !evidence->samples_miss_cpus;

	if (early->waking && early->woken_at + SWITCH_NS >= follower->since &&
	    (has_all_wakings || end - follower->since <= SHORT_WAIT_NS))
		set_waker(&follower->now,
			  (struct waker){ early->waking, early->waker, early->waker_kind },
			  follower->since);
	else
		follower->now.waker_kind = WAKER_UNKNOWN;
}

static struct pidx_error *turn_running(struct follower *follower, uint64_t time, int32_t cpu)
{
	if (is_blocked(&follower->now) && !follower->now.waker_kind)
		explain_wait(follower, time);
	follower->early.waking = NULL;
	return turn(follower, time, STATE_RUNNING, DOUBT_NONE, cpu);
}

/* It runs at `time`, and no switch has said so. It has probably run for `lead_ns`. */
static struct pidx_error *resume_unseen(struct follower *follower, uint64_t time, int32_t cpu,
					uint64_t lead_ns)
{
	uint64_t earliest = later(follower->since, follower->now.woken_at);

	if (follower->now.doubt == DOUBT_NO_STOP && returns_are_recorded(follower)) {
		begin_phase(&follower->now, STATE_RUNNING, DOUBT_NONE, cpu);
		follower->stray = 0;
		return NULL;
	}
	follower->all->unseen_returns += time > follower->since;
	if (!follower->has_records && follower->all->evidence->has_clock &&
	    !follower->all->evidence->misses_cpus) {
		follower->all->estimated_returns += time > follower->since;
		return turn_running(follower, time > earliest + lead_ns ? time - lead_ns : earliest,
				    cpu);
	}
	TRY(turn_unknown(follower, earliest, DOUBT_NO_RETURN));
	return turn_running(follower, time, cpu);
}

/* A thread that runs depends on its own CPU's records. One that waits may have run on any. */
static struct pidx_error *pass_losses(struct follower *follower, uint64_t time)
{
	struct loss lost = { follower->seen, time,
			     follower->now.state == STATE_RUNNING ? follower->now.cpu : ANY_CPU };

	follower->next_loss = losses_next(&follower->all->losses, time);
	if (!losses_within(&follower->all->losses, &lost))
		return NULL;
	follower->described = follower->stack = follower->early.waking = NULL;
	if (follower->now.doubt == DOUBT_NO_STOP)
		lost.from = follower->since;
	TRY(turn_unknown(follower, lost.from, DOUBT_LOST));
	return turn(follower, lost.until, STATE_UNKNOWN, DOUBT_NO_STOP, ANY_CPU);
}

/* Comes before every event. */
static inline struct pidx_error *advance(struct follower *follower, uint64_t time)
{
	if (follower->stray && time > follower->stray + SWITCH_NS)
		TRY(resume_unseen(follower, follower->stray, ANY_CPU, 0));
	if (time > follower->next_loss && time > follower->seen)
		TRY(pass_losses(follower, time));
	follower->seen = later(follower->seen, time);
	return NULL;
}

void follower_begin(struct follower *follower, uint64_t time)
{
	follower->life.start = follower->since = follower->seen = time;
	begin_phase(&follower->now, STATE_UNKNOWN, DOUBT_NO_STOP, ANY_CPU);
}

void follower_fork(struct follower *follower, struct waker parent)
{
	begin_phase(&follower->now, STATE_WOKEN, DOUBT_NONE, ANY_CPU);
	set_waker(&follower->now, parent, follower->since);
}

struct pidx_error *follower_start(struct follower *follower, uint64_t time, int32_t cpu)
{
	uint64_t seen = follower->seen;

	TRY(advance(follower, time));
	follower->all->seen_returns++;
	follower->described = follower->stack = NULL;
	if (follower->now.state == STATE_RUNNING)
		TRY(turn_unknown(follower, seen, DOUBT_LOST));
	return turn_running(follower, time, cpu);
}

struct pidx_error *follower_wake(struct follower *follower, struct waker waker)
{
	struct phase *now = &follower->now;
	uint64_t time = waker.event->time;

	TRY(advance(follower, time));
	if (now->waker_kind == WAKER_FORK && waker.event->kind == SCHED_WAKING_NEW) {
		now->waking = waker.event;
	} else if (now->state == STATE_RUNNING) {
		set_waker(&follower->early, waker, time);
	} else if (now->state != STATE_PREEMPTED && !now->waker_kind) {
		if (now->state == STATE_UNKNOWN)
			now->state = STATE_SLEEPING;
		now->doubt = DOUBT_NONE;
		set_waker(now, waker, time);
	}
	return NULL;
}

/* The tracepoint knows best, and the record next. The stack tells the rest. */
static unsigned state_of_stop(const struct follower *follower, const struct sched_event *stop)
{
	enum stack_kind kind = stack_kind_of(follower->stack);

	if (follower->described && follower->described->state != STATE_UNKNOWN)
		return follower->described->state;
	if (kind == STACK_IO && stop->state != STATE_PREEMPTED)
		return STATE_DISK;
	if (stop->state != STATE_UNKNOWN || kind == STACK_UNNAMED)
		return stop->state;
	return kind == STACK_PREEMPTED ? STATE_PREEMPTED : STATE_SLEEPING;
}

static struct pidx_error *stop(struct follower *follower, const struct sched_event *event)
{
	unsigned state = state_of_stop(follower, event);
	int32_t cpu = event->cpu < 0 ? follower->now.cpu : event->cpu;

	TRY(turn(follower, event->time, state, state == STATE_UNKNOWN ? DOUBT_NO_STATE : DOUBT_NONE,
		 cpu));
	follower->now.stop = follower->stack;
	follower->described = follower->stack = NULL;
	if (state == STATE_DEAD)
		follower->is_dead = follower->has_exited = true;
	return NULL;
}

/* For an event of a thread that seemed not to run. */
static struct pidx_error *notice(struct follower *follower, const struct sched_event *event)
{
	uint64_t period = event->kind == SCHED_SAMPLE ? event->period_ns : 0;
	bool is_counted = event->kind == SCHED_SAMPLE || event->kind == SCHED_SEEN;

	if (!is_counted || !returns_are_recorded(follower))
		return resume_unseen(
			follower, event->time, event->cpu,
			period > follower->unsampled_ns ? period - follower->unsampled_ns : 0);
	if (!follower->stray &&
	    (event->time > follower->since + SWITCH_NS || follower->now.doubt == DOUBT_NO_STOP))
		follower->stray = event->time;
	return NULL;
}

struct pidx_error *follower_take(struct follower *follower, const struct sched_event *event)
{
	if (event->kind == SCHED_IN)
		return follower_start(follower, event->time, event->cpu);
	TRY(advance(follower, event->time));
	if (event->kind == SCHED_STOP_STACK && follower->now.state != STATE_RUNNING) {
		follower->now.stop = event;
		return NULL;
	}
	if (follower->now.state != STATE_RUNNING)
		TRY(notice(follower, event));
	if (follower->now.cpu < 0)
		follower->now.cpu = event->cpu;
	switch (event->kind) {
	case SCHED_SAMPLE:
		/* What it has run of this phase is added when that ends. */
		follower->unsampled_ns =
			follower->now.state == STATE_RUNNING ? follower->since - event->time : 0;
		return vec_push(&follower->life.samples, event);
	case SCHED_SWITCH:
	case SCHED_STOP:
		follower->described = follower->stack = event;
		return follower->has_records ? NULL : stop(follower, event);
	case SCHED_STOP_STACK:
		follower->stack = event;
		return NULL;
	case SCHED_OUT:
		return stop(follower, event);
	case SCHED_EXIT:
		follower->has_exited = true;
		return NULL;
	default:
		return NULL;
	}
}

/* Whether a wait that has no recorded end went on. */
static bool silence_means_waiting(const struct follower *follower)
{
	const struct circumstances *all = follower->all;

	return returns_are_recorded(follower) || all->evidence->has_clock ||
	       (all->seen_returns && !all->unseen_returns);
}

struct pidx_error *follower_finish(struct follower *follower, uint64_t time)
{
	uint64_t seen = follower->seen;

	if (follower->has_exited)
		return follower->now.state == STATE_RUNNING ? end_phase(follower, seen) : NULL;
	follower->has_exited = true;
	TRY(advance(follower, time));
	if (follower->all->evidence->ends_in_loss)
		TRY(turn_unknown(follower, seen, DOUBT_LOST));
	else if (follower->now.doubt == DOUBT_NO_STOP)
		TRY(turn_unknown(follower, follower->since, DOUBT_LOST));
	else if (follower->now.state != STATE_RUNNING && !silence_means_waiting(follower))
		TRY(turn_unknown(follower, follower->now.woken_at, DOUBT_NO_RETURN));
	return end_phase(follower, time);
}
