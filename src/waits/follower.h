/* The state machine of one thread. It is told what happened to the thread, in time order. */
#pragma once

#include "waits/losses.h"
#include "waits/schedule.h"

/* A CPU's counters may interrupt a switch, so samples this close to one prove nothing. */
#define SWITCH_NS 200000

enum {
	SPARE_PHASES = 4
};

/* What holds for all threads. */
struct circumstances {
	const struct evidence *evidence;
	struct arena *phases;
	struct losses losses;
	uint64_t seen_returns, unseen_returns, estimated_returns;
};

struct follower {
	struct life life;
	struct circumstances *all;
	bool has_records; /* of its switches. Its samples of switches then only describe those */
	bool has_exited, is_dead;

	struct phase now;      /* DOUBT_NO_STOP until the next event shows what it is */
	uint64_t since;	       /* when that began */
	uint64_t seen;	       /* the time of its last event */
	uint64_t next_loss;    /* no records are missing between `seen` and this */
	uint64_t stray;	       /* when it was sampled while it seemed to wait, or 0 */
	uint64_t unsampled_ns; /* that it ran in earlier phases, since its last sample */
	const struct sched_event *described; /* the sample of the switch that comes next */
	const struct sched_event *stack;     /* and the one with its stack */
	struct phase early;		     /* only its waking: one that came while it still ran */
};

/* Who woke a thread. */
struct waker {
	const struct sched_event *event;
	uint32_t life;
	enum waker_kind kind;
};

/* `follower` is zeroes but for its life's pid, tid and room for phases, `all` and `has_records`. */
void follower_begin(struct follower *follower, uint64_t time);
/* Takes the room for phases that a finished one has left. */
void follower_take_room(struct follower *follower, struct follower *finished);
/* Directly after follower_begin. */
void follower_fork(struct follower *follower, struct waker parent);
/* An event of its own, from SCHED_EXEC on, shows that it runs. It may stop or exit with that. */
MUST struct pidx_error *follower_take(struct follower *follower, const struct sched_event *event);
MUST struct pidx_error *follower_start(struct follower *follower, uint64_t time, int32_t cpu);
MUST struct pidx_error *follower_wake(struct follower *follower, struct waker waker);
/* Ends its life: at `time`, unless it has exited. A second call changes nothing. */
MUST struct pidx_error *follower_finish(struct follower *follower, uint64_t time);
