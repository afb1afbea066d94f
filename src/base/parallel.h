/* Running the items of a loop on several threads. */
#pragma once

#include "base/error.h"

#include <pthread.h>

enum {
	PARALLEL_MAX = 256
};

/* `worker` is below the number of jobs, and 0 on the calling thread. */
typedef struct pidx_error *parallel_task(void *context, unsigned worker, size_t item);

/* The number of threads to use: one per available CPU if `wanted` is 0, and fewer under `ulimit
 * -v`. */
unsigned parallel_jobs(unsigned wanted);

/* Items start in order. After an error no more start, and the earliest item's is returned. */
MUST struct pidx_error *parallel_for(unsigned jobs, size_t count, parallel_task *task,
				     void *context);

typedef struct pidx_error *parallel_job(void *context);

/* Runs `own` on the calling thread, and with more than one job, `other` at the same time. */
MUST struct pidx_error *parallel_beside(unsigned jobs, parallel_job *own, parallel_job *other,
					void *context);

/* Holds a mutex to the end of the scope. */
#define SCOPED_LOCK(mutex)                                                                         \
	SCOPED(release_lock)                                                                       \
	__attribute__((unused)) pthread_mutex_t *held = (pthread_mutex_lock(mutex), (mutex))

static inline void release_lock(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}
