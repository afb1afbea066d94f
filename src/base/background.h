/* Tasks that run on other threads, while the code that started them goes on. */
#pragma once

#include "base/parallel.h"
#include "base/vec.h"

typedef struct pidx_error *background_task(void *context, size_t item);

/* Zeroes make one that can only be deinitialised. Any thread may use it. */
struct background {
	struct jobs jobs;
	struct errand errand;
	pthread_mutex_t lock; /* of all that follows */
	pthread_cond_t is_done;
	VEC(struct queued_task {
		background_task *run;
		void *context;
		size_t item;
	}) queue;
	size_t taken, finished;
	unsigned helpers; /* that have been asked for, and have not left */
	bool ending;
	struct pidx_error *error; /* the first that has not been returned */
};

void background_init(struct background *background, struct jobs jobs);
/* Waits for the tasks that are running, and drops the others. */
void background_deinit(struct background *background);
/* Tasks start in order, and may start others. Without a crew, the task is run here. */
MUST struct pidx_error *background_start(struct background *background, background_task *run,
					 void *context, size_t item);
/* Until no task is left. A task must not call it. */
MUST struct pidx_error *background_wait(struct background *background);
