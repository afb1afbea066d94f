#include "base/parallel.h"

#include "base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>

/* A thread reserves its stack and a malloc arena of 64 MB. Most of a limit is left to the data. */
enum {
	ADDRESSES_PER_THREAD = 256 << 20
};

/* Starting a thread takes some 30 microseconds, so each of the first ones starts so many more. */
enum {
	FAN_OUT = 16
};

struct loop {
	parallel_task *task;
	void *context;
	size_t count;
	atomic_size_t next;
	struct worker *workers;
	unsigned jobs;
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

static void run_items(struct worker *worker)
{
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
}

/* Ends with the earliest error of its own and of the threads that it starts. */
static void *work(void *argument)
{
	struct worker *worker = argument;
	struct loop *loop = worker->loop;
	unsigned first = worker->number * FAN_OUT + 1, end = first;

	/* If the system refuses a thread, those that run take over its share. */
	for (; end < loop->jobs && end < first + FAN_OUT && loop->next < loop->count; end++) {
		loop->workers[end] = (struct worker){ .loop = loop, .number = end };
		if (!thread_start(&loop->workers[end].thread, work, &loop->workers[end]))
			break;
	}
	run_items(worker);
	for (unsigned i = first; i < end; i++) {
		const struct worker *other = &loop->workers[i];

		pthread_join(other->thread.handle, NULL);
		if (other->error && (!worker->error || other->failed_item < worker->failed_item)) {
			pidx_error_free(worker->error);
			worker->error = other->error;
			worker->failed_item = other->failed_item;
		} else {
			pidx_error_free(other->error);
		}
	}
	return NULL;
}

struct pidx_error *parallel_for(unsigned jobs, size_t count, parallel_task *task, void *context)
{
	unsigned wanted = count < jobs ? (unsigned)count : jobs;
	SCOPED(release_memory)
	struct worker *others = wanted > 1 ? calloc(wanted, sizeof(*others)) : NULL;
	struct loop loop = { task, context, count, .workers = others, .jobs = others ? wanted : 1 };
	struct worker own = { .loop = &loop };

	work(&own);
	return own.error;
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
