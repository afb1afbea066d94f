/* Running the items of a loop on several threads. */
#pragma once

#include "base/crew.h"

/* `worker` is below the count of jobs, and 0 on the calling thread. */
typedef struct pidx_error *parallel_task(void *context, unsigned worker, size_t item);

/* Items start in order. After an error no more start, and the earliest item's is returned. */
MUST struct pidx_error *parallel_for(struct jobs jobs, size_t count, parallel_task *task,
				     void *context);

typedef struct pidx_error *parallel_job(void *context);

/* Runs `own` on the calling thread, and `other` beside it or else after it. */
MUST struct pidx_error *parallel_beside(struct jobs jobs, parallel_job *own, parallel_job *other,
					void *context);
