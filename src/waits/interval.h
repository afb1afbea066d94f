/* What the threads of a recording did from start to end, as plain data. */
#pragma once

#include "base/vec.h"

#define NO_TIMELINE UINT32_MAX

/* These numbers are stored. */
enum thread_state {
	STATE_RUNNING,
	STATE_SLEEPING,
	STATE_DISK,	 /* uninterruptible */
	STATE_PREEMPTED, /* stopped while runnable */
	STATE_WOKEN,	 /* from the waking or the fork until it runs */
	STATE_UNKNOWN,
	THREAD_STATES
};

/* Why a state is unknown. These numbers are stored. */
enum doubt {
	DOUBT_NONE,
	DOUBT_LOST,	 /* it may have run, for all that is known */
	DOUBT_NO_RETURN, /* the same: it stopped and ran again, with no record of when */
	DOUBT_NO_STOP,	 /* it was off the CPU, but the switch is not in the recording */
	DOUBT_NO_STATE,	 /* it was off the CPU, and the switch does not say why */
	DOUBTS
};

/* What ended a wait. These numbers are stored. */
enum waker_kind {
	WAKER_NONE, /* it ran, was preempted, or still slept when the recording ended */
	WAKER_UNKNOWN,
	WAKER_INTERRUPT,
	/* From here on the waker is a thread. */
	WAKER_THREAD,
	WAKER_FORK, /* the parent, of a new thread's first interval */
	WAKER_EXIT, /* no waking was recorded, but this thread's exit or exec explains it */
	WAKER_KINDS
};

/*
 * A wait is a sleeping or disk interval up to the waking, and a woken one from there. Both have the
 * same stack and waker. If the time of the waking is not known, there is only the first.
 */
struct interval {
	uint64_t start, end; /* on the recording's clock; end > start */
	uint32_t thread;     /* in the index's threads: it has the name of that moment */
	/* In the index's stacks: where it stopped, or the sample that running time is charged to.
	 * Without one, it is a stack of one unmapped frame, and has_stack is false. */
	uint32_t stack, mapping; /* the mapping is that of its leaf */
	uint32_t waker; /* a timeline, or NO_TIMELINE if the waker has none or is no thread */
	uint32_t waker_thread; /* in the index's threads; 0 unless the waker is a thread */
	uint32_t waker_stack, waker_mapping; /* only if waker_has_stack */
	int32_t cpu;			     /* where it ran or last ran; -1 if that is not known */
	uint8_t state, waker_kind;
	uint8_t mode, stack_end; /* as the columns of a sample */
	bool has_stack, waker_has_stack;
};

/* When the thread was woken, for an interval whose waker_kind is not WAKER_NONE. */
static inline uint64_t interval_waking_time(const struct interval *interval)
{
	return interval->state == STATE_WOKEN ? interval->start : interval->end;
}
