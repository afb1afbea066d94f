#include "base/thread.h"

enum {
	STACK_SIZE = 8 << 20
};

static void *begin(void *argument)
{
	struct thread *thread = argument;

	if (CPU_COUNT(&thread->cpus))
		sched_setaffinity(0, sizeof(thread->cpus), &thread->cpus);
	return thread->run(thread->argument);
}

/*
 * The kernel may queue a new thread behind its busy parent for milliseconds, which is as long as
 * most loops take. So it starts on any other CPU, and is then free to move.
 */
bool thread_start(struct thread *thread, void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;

	*thread = (struct thread){ .run = run, .argument = argument };
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
#ifdef __GLIBC__ /* musl cannot say where a thread starts */
	int own = sched_getcpu();

	if (own >= 0 && sched_getaffinity(0, sizeof(thread->cpus), &thread->cpus) == 0 &&
	    CPU_COUNT(&thread->cpus) > 1) {
		cpu_set_t others = thread->cpus;

		CPU_CLR(own, &others);
		pthread_attr_setaffinity_np(&attributes, sizeof(others), &others);
	}
#endif
	bool started = pthread_create(&thread->handle, &attributes, begin, thread) == 0;

	pthread_attr_destroy(&attributes);
	return started;
}
