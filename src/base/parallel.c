#include "base/parallel.h"

#include <stdatomic.h>

struct loop {
	parallel_task *task;
	void *context;
	size_t count;
	atomic_size_t next;
	pthread_mutex_t lock; /* of the two that follow */
	size_t failed_item;
	struct pidx_error *error;
};

static void run_item(struct loop *loop, unsigned worker, size_t item)
{
	struct pidx_error *error = loop->task(loop->context, worker, item);

	if (!error)
		return;
	SCOPED_LOCK(&loop->lock);

	loop->next = loop->count;
	if (loop->error && loop->failed_item < item) {
		pidx_error_free(error);
		return;
	}
	pidx_error_free(loop->error);
	loop->error = error;
	loop->failed_item = item;
}

static void run_items(void *context, unsigned worker)
{
	struct loop *loop = context;

	for (size_t item; (item = loop->next++) < loop->count;)
		run_item(loop, worker, item);
}

/* The first item is the caller's. */
struct pidx_error *parallel_for(struct jobs jobs, size_t count, parallel_task *task, void *context)
{
	struct loop loop = { task, context, count, .next = 1, .lock = PTHREAD_MUTEX_INITIALIZER };
	struct errand errand = { run_items, &loop, .wanted = 0 };
	SCOPED(jobs_dismiss) struct jobs hired = { .count = jobs_at_most(jobs, count).count };

	if (!jobs.crew)
		TRY(jobs_hire(&hired));
	struct crew *crew = hired.count < 2 ? NULL : jobs.crew ? jobs.crew : hired.crew;

	if (crew)
		crew_ask(crew, &errand, hired.count - 1);
	if (count)
		run_item(&loop, 0, 0);
	run_items(&loop, 0);
	if (crew)
		crew_recall(crew, &errand);
	return loop.error;
}

struct sides {
	parallel_job *jobs[2];
	void *context;
};

static struct pidx_error *run_side(void *context, unsigned worker, size_t side)
{
	const struct sides *sides = context;

	(void)worker;
	return sides->jobs[side](sides->context);
}

struct pidx_error *parallel_beside(struct jobs jobs, parallel_job *own, parallel_job *other,
				   void *context)
{
	return parallel_for(jobs, 2, run_side, &(struct sides){ { own, other }, context });
}
