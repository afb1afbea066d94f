/* Which of a recording's events say something about waits, and how to read their samples. */
#pragma once

#include "perfdata/recording.h"
#include "waits/evidence.h"

struct wait_event {
	bool is_used;
	uint8_t kind;	      /* of enum sched_kind */
	bool counts_time;     /* its period is in nanoseconds */
	bool may_be_deferred; /* a waking that another CPU's interrupt may carry out */
};

/* The bits of sched_switch's prev_state, by what they mean. Zeroes if the format names none. */
struct state_bits {
	uint64_t blocked, uninterruptible, no_load, dead;
};

/* Zeroes make one without events. */
struct wait_events {
	VEC(struct wait_event) list; /* by event */
	struct state_bits states;
	bool has_stops, stops_have_stacks, has_wakings, has_clock;
	bool misses_cpus; /* the switches of some CPUs were not recorded */
	bool samples_miss_cpus;
};

/* Whether it shows when threads leave the CPU. */
bool recording_has_switches(const struct recording *recording);
MUST struct pidx_error *wait_events_choose(const struct recording *recording,
					   struct wait_events *out);
/* An enum thread_state, or STATE_DEAD. */
unsigned state_of_bits(const struct state_bits *bits, uint64_t prev_state);
