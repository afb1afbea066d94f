#include "base/crew.h"

#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
	STACK_SIZE = 8 << 20,
	/* A thread reserves its stack and a malloc arena of 64 MB. Most of a limit is left to the
	 * data. */
	ADDRESSES_PER_THREAD = 256 << 20,
	/* Errands overlap and nest, and a helper may wait for another. */
	THREADS_PER_JOB = 2
};

struct crew {
	cpu_set_t cpus;
	sem_t calls;		/* at least one for each helper that is wanted */
	pthread_mutex_t lock;	/* of all that follows */
	struct errand *errands; /* that want helpers, the oldest first */
	unsigned wanted;	/* by all of them */
	unsigned size, most;	/* threads, with those that are yet to start */
	unsigned busy, to_start, started;
	bool is_ending;
	pthread_t threads[];
};

struct jobs jobs_for(unsigned wanted)
{
	struct rlimit addresses;
	cpu_set_t cpus;

	if (!wanted)
		wanted = sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
	if (getrlimit(RLIMIT_AS, &addresses) == 0 &&
	    addresses.rlim_cur / ADDRESSES_PER_THREAD < wanted)
		wanted = 1 + (unsigned)(addresses.rlim_cur / ADDRESSES_PER_THREAD);
	return (struct jobs){ .count = wanted < PARALLEL_MAX ? wanted : PARALLEL_MAX };
}

struct pidx_error *jobs_hire(struct jobs *jobs)
{
	unsigned most = THREADS_PER_JOB * jobs->count;

	jobs->crew = NULL;
	if (jobs->count < 2)
		return NULL;
	struct crew *crew = jobs->crew = calloc(1, sizeof(*crew) + most * sizeof(*crew->threads));

	if (!crew)
		return error_no_memory();
	crew->most = most;
	sched_getaffinity(0, sizeof(crew->cpus), &crew->cpus);
	sem_init(&crew->calls, 0, 0);
	pthread_mutex_init(&crew->lock, NULL);
	return NULL;
}

static void call(struct crew *crew, unsigned threads)
{
	while (threads--)
		sem_post(&crew->calls);
}

/* Only a thread that is listed, or the caller, starts another. So none is missed. */
void jobs_rest(struct jobs jobs)
{
	struct crew *crew = jobs.crew;

	if (!crew)
		return;
	pthread_mutex_lock(&crew->lock);
	crew->is_ending = true;
	crew->size -= crew->to_start;
	crew->to_start = 0;
	call(crew, crew->size);
	while (crew->started) {
		pthread_t thread = crew->threads[--crew->started];

		pthread_mutex_unlock(&crew->lock);
		pthread_join(thread, NULL);
		pthread_mutex_lock(&crew->lock);
	}
	crew->size = 0;
	crew->is_ending = false;
	pthread_mutex_unlock(&crew->lock);
}

void jobs_dismiss(struct jobs *jobs)
{
	jobs_rest(*jobs);
	free(jobs->crew);
	jobs->crew = NULL;
}

/* Helps with one errand, if any is left. False once the crew ends. */
static bool help(struct crew *crew)
{
	SCOPED_LOCK(&crew->lock);
	struct errand *errand = crew->errands;

	if (!errand)
		return !crew->is_ending;
	unsigned helper = ++errand->started;

	if (!--errand->wanted)
		crew->errands = errand->next;
	crew->wanted--;
	crew->busy++;
	errand->running++;
	pthread_mutex_unlock(&crew->lock);
	errand->run(errand->context, helper);
	pthread_mutex_lock(&crew->lock);
	crew->busy--;
	if (!--errand->running && errand->is_done)
		pthread_cond_signal(errand->is_done);
	return true;
}

static void start_threads(struct crew *crew);

static void *serve(void *argument)
{
	struct crew *crew = argument;

	if (CPU_COUNT(&crew->cpus))
		sched_setaffinity(0, sizeof(crew->cpus), &crew->cpus);
	start_threads(crew);
	while (sem_wait(&crew->calls) || help(crew))
		continue;
	return NULL;
}

/*
 * The kernel may queue a new thread behind its busy parent for milliseconds, which is as long as
 * most loops take. So it starts on any other CPU, and is then free to move.
 */
static bool start_thread(struct crew *crew, pthread_t *thread)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
#ifdef __GLIBC__ /* musl cannot say where a thread starts */
	int own = sched_getcpu();

	if (own >= 0 && CPU_COUNT(&crew->cpus) > 1) {
		cpu_set_t others = crew->cpus;

		CPU_CLR(own, &others);
		pthread_attr_setaffinity_np(&attributes, sizeof(others), &others);
	}
#endif
	bool started = pthread_create(thread, &attributes, serve, crew) == 0;

	pthread_attr_destroy(&attributes);
	return started;
}

/* Starting one takes some 30 microseconds, so the new ones join in. */
static void start_threads(struct crew *crew)
{
	SCOPED_LOCK(&crew->lock);

	while (crew->to_start) {
		pthread_t thread;

		crew->to_start--;
		pthread_mutex_unlock(&crew->lock);
		bool started = start_thread(crew, &thread);

		pthread_mutex_lock(&crew->lock);
		if (started)
			crew->threads[crew->started++] = thread;
		else
			crew->size--;
	}
}

static struct errand **link_to(struct crew *crew, const struct errand *errand)
{
	struct errand **link = &crew->errands;

	while (*link && *link != errand)
		link = &(*link)->next;
	return link;
}

void crew_ask(struct crew *crew, struct errand *errand, unsigned helpers)
{
	pthread_mutex_lock(&crew->lock);
	if (!errand->wanted) {
		errand->next = NULL;
		*link_to(crew, NULL) = errand;
	}
	errand->wanted += helpers;
	crew->wanted += helpers;
	for (; crew->size < crew->busy + crew->wanted && crew->size < crew->most; crew->size++)
		crew->to_start++;
	pthread_mutex_unlock(&crew->lock);
	call(crew, helpers);
	start_threads(crew);
}

void crew_recall(struct crew *crew, struct errand *errand)
{
	pthread_cond_t is_done = PTHREAD_COND_INITIALIZER;
	SCOPED_LOCK(&crew->lock);

	for (errand->is_done = &is_done;; pthread_cond_wait(&is_done, &crew->lock)) {
		if (errand->wanted)
			*link_to(crew, errand) = errand->next;
		for (; errand->wanted; errand->wanted--, crew->wanted--)
			sem_trywait(&crew->calls);
		if (!errand->running)
			break;
	}
	errand->is_done = NULL;
	pthread_cond_destroy(&is_done);
}
