#include "base/parallel.h"

#include "base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>

/* A thread reserves its stack and a malloc arena of 64 MB. Most of a limit is left to the data. */
enum {
	ADDRESSES_PER_THREAD = 256 << 20
};

struct loop {
	parallel_task *task;
	void *context;
	size_t count;
	atomic_size_t next;
};

struct worker {
	struct loop *loop;
	struct thread thread;
	unsigned number;
	size_t failed_item;
	struct pidx_error *error;
};

unsigned parallel_jobs(unsigned wanted)
{
	struct rlimit addresses;
	cpu_set_t cpus;

	if (!wanted)
		wanted = sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
	if (getrlimit(RLIMIT_AS, &addresses) == 0 &&
	    addresses.rlim_cur / ADDRESSES_PER_THREAD < wanted)
		wanted = 1 + (unsigned)(addresses.rlim_cur / ADDRESSES_PER_THREAD);
	return wanted < PARALLEL_MAX ? wanted : PARALLEL_MAX;
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct loop *loop = worker->loop;
	size_t item;

	while ((item = atomic_fetch_add(&loop->next, 1)) < loop->count) {
		struct pidx_error *error = loop->task(loop->context, worker->number, item);

		if (error) {
			worker->error = error;
			worker->failed_item = item;
			atomic_store(&loop->next, loop->count);
		}
	}
	return NULL;
}

struct pidx_error *parallel_for(unsigned jobs, size_t count, parallel_task *task, void *context)
{
	struct loop loop = { .task = task, .context = context, .count = count };
	struct worker alone;
	SCOPED(release_memory)
	struct worker *many = jobs > 1 && count > 1 ? calloc(jobs, sizeof(*many)) : NULL;
	struct worker *workers = many ? many : &alone;
	unsigned started = 1;
	workers[0] = (struct worker){ .loop = &loop };
	/* If the system refuses a thread, those that run take over its share. */
	for (; many && started < jobs && started < count; started++) {
		workers[started] = (struct worker){ .loop = &loop, .number = started };
		if (!thread_start(&workers[started].thread, work, &workers[started]))
			break;
	}
	work(&workers[0]);

	struct worker *first = &workers[0];
	for (struct worker *worker = workers + 1; worker < workers + started; worker++) {
		pthread_join(worker->thread.handle, NULL);
		if (worker->error && (!first->error || worker->failed_item < first->failed_item)) {
			pidx_error_free(first->error);
			first = worker;
		} else {
			pidx_error_free(worker->error);
		}
	}
	return first->error;
}

struct side {
	parallel_job *job;
	void *context;
};

static void *run_side(void *argument)
{
	const struct side *side = argument;

	return side->job(side->context);
}

struct pidx_error *parallel_beside(unsigned jobs, parallel_job *own, parallel_job *other,
				   void *context)
{
	struct side side = { other, context };
	void *other_error;
	struct thread thread;

	if (jobs == 1 || !thread_start(&thread, run_side, &side)) {
		TRY(own(context));
		return other(context);
	}
	struct pidx_error *error = own(context);

	pthread_join(thread.handle, &other_error);
	if (!error)
		return other_error;
	pidx_error_free(other_error);
	return error;
}
