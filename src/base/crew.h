/*
 * The threads of one build or one query. They start when there is first work for them, and wait
 * between errands: to start and end a thread would cost as much as many errands take.
 */
#pragma once

#include "base/error.h"

#include <pthread.h>

enum {
	PARALLEL_MAX = 256
};

/* How many threads may work on something, the caller included, and where the others come from. */
struct jobs {
	unsigned count;
	struct crew *crew; /* if NULL, each loop starts and ends its own */
};

#define ONE_JOB ((struct jobs){ .count = 1 })

/* Something that several threads can help with. Zeroes but for the first two members. */
struct errand {
	/* The helpers are numbered from 1, as they come. */
	void (*run)(void *context, unsigned helper);
	void *context;

	unsigned wanted, started, running;
	struct errand *next;
	pthread_cond_t *is_done;
};

/* One job for each available CPU if `wanted` is 0, and fewer under `ulimit -v`. It has no crew. */
struct jobs jobs_for(unsigned wanted);
/* Gives them a crew of their own, if they are several. */
MUST struct pidx_error *jobs_hire(struct jobs *jobs);
/* Ends the crew's threads, once it has no errands. It starts others if it gets more. */
void jobs_rest(struct jobs jobs);
/* Undoes jobs_hire. */
void jobs_dismiss(struct jobs *jobs);

static inline struct jobs jobs_at_most(struct jobs jobs, size_t count)
{
	return (struct jobs){ count < jobs.count ? (unsigned)count + !count : jobs.count,
			      jobs.crew };
}

/* All of them where that pays, and else one. */
static inline struct jobs jobs_if(bool pays, struct jobs jobs)
{
	return pays ? jobs : ONE_JOB;
}

/* Asks for so many more helpers. They may come late or never, so the caller must manage alone. */
void crew_ask(struct crew *crew, struct errand *errand, unsigned helpers);
/* Waits for the helpers that have come, and lets no more come. */
void crew_recall(struct crew *crew, struct errand *errand);

/* Holds a mutex to the end of the scope. */
#define SCOPED_LOCK(mutex)                                                                         \
	SCOPED(release_lock)                                                                       \
	__attribute__((unused)) pthread_mutex_t *held = (pthread_mutex_lock(mutex), (mutex))

static inline void release_lock(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}
