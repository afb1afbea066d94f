/* When each thread ran and waited: the evidence, replayed. It points into the evidence. */
#pragma once

#include "base/arena.h"
#include "waits/evidence.h"

/* A run on a CPU, a whole wait, or unknown time. It starts where the one before it ends. */
struct phase {
	uint64_t end;
	uint64_t woken_at;		  /* 0 if that is not known */
	const struct sched_event *stop;	  /* the sample with the stack of a wait, or NULL */
	const struct sched_event *waking; /* the waking, fork, exit or exec; or NULL */
	uint32_t waker;			  /* a life, or NO_TIMELINE */
	int16_t cpu;
	uint8_t state : 4, doubt : 4;
	uint8_t waker_kind : 7;
	bool is_cut_short : 1; /* by unknown time, and not by a return to the CPU */
};

/* A tid from its fork to its exit. */
struct life {
	uint64_t start;
	int32_t pid, tid;
	VEC(struct phase) phases; /* in the arena of the schedule */
	VEC(const struct sched_event *) samples;
};

/* A thread's exit or exec, which may have ended a wait. */
struct ending {
	const struct sched_event *event;
	uint32_t life;
	uint32_t creator, process_creator; /* the lives that forked it, and its process */
	bool ends_process;
};

/* Zeroes make an empty one. */
struct schedule {
	VEC(struct life) lives;
	struct arena phases;
	VEC(struct ending) endings; /* in time order */
	uint64_t estimated_returns; /* waits whose end is taken from the next sample */
};

static inline bool phase_is_off_cpu(const struct phase *phase)
{
	return phase->state != STATE_RUNNING && phase->doubt != DOUBT_LOST &&
	       phase->doubt != DOUBT_NO_RETURN;
}
