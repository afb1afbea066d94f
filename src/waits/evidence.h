/* What a recording shows of the scheduler, whichever records and events it came from. */
#pragma once

#include "perfdata/switches.h"
#include "pidx/query.h"
#include "waits/interval.h"

enum {
	ANY_CPU = -1,
	MOST_CPUS = INT16_MAX
};

/* Events of one time are taken in this order, but for the two kinds of switch record. */
enum sched_kind {
	SCHED_PRESENT, /* the thread was there when the recording began. It has no time */
	SCHED_LOSS,    /* records of its CPU, or of any CPU, were lost before this */
	SCHED_FORK,    /* `other` is the parent's tid */
	SCHED_EXEC,
	SCHED_SAMPLE,	  /* of the event that running time is shared by */
	SCHED_SEEN,	  /* any other sample: the thread was running */
	SCHED_WAKING,	  /* of `other` */
	SCHED_WAKING_NEW, /* the same, of a thread that has not run yet */
	SCHED_SWITCH,	  /* a sample of sched_switch; `other` runs next */
	SCHED_STOP,	  /* a sample of a switch that has no state, and names no next thread */
	SCHED_STOP_STACK, /* the same, if it only gives a stack to the SCHED_SWITCH before it */
	SCHED_OUT,	  /* the two switch records */
	SCHED_IN,
	SCHED_EXIT, /* `other` is the parent's pid */
};

enum {
	STATE_DEAD = THREAD_STATES /* of a thread's last switch */
};

struct sched_event {
	uint64_t time;
	int32_t pid, tid; /* 0 is an idle task; -1 one that has given up its tid */
	/* Of a tracepoint, or else 0: the tid as its fields spell it, outside any pid namespace. */
	int32_t kernel_tid;
	union {
		int32_t other;
		uint32_t period_ns; /* of a SCHED_SAMPLE; 0 if it does not count time */
		uint32_t lost_us;   /* of a loss on an unknown CPU: for how long, or 0 */
	};
	uint32_t sample; /* which one it is. That is only passed on */
	int16_t cpu;	 /* -1 if it was not recorded */
	uint8_t kind : 4;
	uint8_t stack_kind : 4; /* of a switch */
	union {
		uint8_t state;	    /* in which a thread stops; STATE_UNKNOWN if it does not say */
		uint8_t waker_kind; /* of a waking */
	};
};

_Static_assert(sizeof(struct sched_event) == 32, "in a large array, none spans two cache lines");

/* What the functions on a stack say. */
enum stack_kind {
	STACK_UNNAMED,
	STACK_OTHER,
	STACK_PREEMPTED,
	STACK_IO,
	STACK_FUTEX,
	STACK_JOIN,
	STACK_CHILD,
	STACK_VFORK,
	STACK_PIPE,
	STACK_POLL,
	STACK_LOOPBACK, /* a sender delivers its own packet, in a soft interrupt */
};

/* What is noted of the events as they are made, so that nothing need search them for it. */
struct event_traits {
	uint64_t first_time, last_time; /* UINT64_MAX and 0 without any */
	bool has_losses, shows_idle_task;
	bool has_other_namespace; /* a tracepoint spells its own tid differently */
	bool has_given_up_tids;	  /* which a tracepoint still knows */
};

struct evidence {
	struct event_traits traits;
	VEC(struct sched_event) events; /* in any order, but records in that of the file */
	/* These are numbered after the events. They are small, and become events only in passing.
	 */
	const struct switch_record *switches;
	size_t switch_count;
	enum thread_state unflagged; /* after a switch record that is not marked as a preemption */
	uint64_t start, end;	     /* of the recording */
	bool has_wakings, is_system_wide;
	bool has_clock;		/* a running thread is sampled at short intervals */
	bool misses_cpus;	/* it has the switches of only some of them */
	bool samples_miss_cpus; /* it has the samples of only some, wakings included */
	bool ends_in_loss;	/* records were lost, and no later one said so */
};

static inline void evidence_deinit(struct evidence *evidence)
{
	vec_deinit(&evidence->events);
}

static inline size_t evidence_count(const struct evidence *evidence)
{
	return evidence->events.count + evidence->switch_count;
}

static inline int16_t sound_cpu(int32_t cpu)
{
	return (int16_t)(cpu >= 0 && cpu < MOST_CPUS ? cpu : ANY_CPU);
}

/* A switch record is spelled out in `room`. One without a time is the presence of no thread. */
static inline __attribute__((always_inline)) const struct sched_event *
evidence_event(const struct evidence *evidence, size_t number, struct sched_event *room)
{
	if (number < evidence->events.count)
		return &evidence->events.at[number];
	const struct switch_record *record = &evidence->switches[number - evidence->events.count];

	*room = (struct sched_event){ .time = record->time, .cpu = sound_cpu(record->cpu) };
	if (!record->time || record->time >= PIDX_NO_TIME) {
		room->kind = SCHED_PRESENT;
	} else if (record->kind == SWITCH_LOST) {
		uint64_t lost_us = (record->time - record->lost_since + 999) / 1000;

		room->kind = SCHED_LOSS;
		if (room->cpu == ANY_CPU && record->lost_since - 1 < record->time)
			room->lost_us = lost_us < UINT32_MAX ? (uint32_t)lost_us : UINT32_MAX;
	} else {
		room->kind = record->kind == SWITCH_IN ? SCHED_IN : SCHED_OUT;
		room->state = (uint8_t)(record->kind == SWITCH_OUT ? evidence->unflagged
								   : STATE_PREEMPTED);
		room->pid = record->pid;
		room->tid = record->tid;
	}
	return room;
}

/* Either kind begins with its time. */
static inline const uint64_t *evidence_time(const struct evidence *evidence, size_t number)
{
	return number < evidence->events.count
		       ? &evidence->events.at[number].time
		       : &evidence->switches[number - evidence->events.count].time;
}

/* For a walk through a list of numbers. The events lie in memory by pid, and not by time. */
static inline __attribute__((always_inline)) const struct sched_event *
evidence_listed_event(const struct evidence *evidence, const uint32_t *numbers, size_t count,
		      size_t nth, struct sched_event *room)
{
	const size_t ahead = 24;

	if (count - nth > ahead)
		__builtin_prefetch(evidence_time(evidence, numbers[nth + ahead]));
	return evidence_event(evidence, numbers[nth], room);
}

/* The first event of one of so many equal shares. */
static inline size_t evidence_share(const struct evidence *evidence, size_t share, size_t shares)
{
	return (size_t)((uint64_t)evidence_count(evidence) * share / shares);
}

static inline enum stack_kind stack_kind_of(const struct sched_event *event)
{
	return event ? event->stack_kind : STACK_UNNAMED;
}
