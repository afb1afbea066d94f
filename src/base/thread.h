/* Starting a thread. */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

/* It must not move until it has been joined. */
struct thread {
	pthread_t handle;
	void *(*run)(void *);
	void *argument;
	cpu_set_t cpus;
};

/* False if the system refuses. */
bool thread_start(struct thread *thread, void *(*run)(void *), void *argument);
