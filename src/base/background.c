#include "base/background.h"

struct pidx_error *background_init(struct background *background, unsigned jobs)
{
	pthread_mutex_init(&background->lock, NULL);
	pthread_cond_init(&background->has_work, NULL);
	pthread_cond_init(&background->is_done, NULL);
	background->jobs = jobs;
	background->threads = calloc(jobs, sizeof(*background->threads));
	return background->threads ? NULL : error_no_memory();
}

void background_deinit(struct background *background)
{
	if (!background->threads)
		return;
	pthread_mutex_lock(&background->lock);
	background->ending = true;
	pthread_cond_broadcast(&background->has_work);
	pthread_mutex_unlock(&background->lock);
	for (unsigned i = 0; i < background->thread_count; i++)
		pthread_join(background->threads[i].handle, NULL);
	free(background->threads);
	vec_deinit(&background->queue);
	pidx_error_free(background->error);
}

/* The lock is held before and after. */
static void run_next(struct background *background)
{
	struct queued_task task = background->queue.at[background->taken++];

	pthread_mutex_unlock(&background->lock);
	struct pidx_error *error = task.run(task.context, task.item);

	pthread_mutex_lock(&background->lock);
	if (background->error)
		pidx_error_free(error);
	else
		background->error = error;
	if (++background->finished == background->queue.count)
		pthread_cond_broadcast(&background->is_done);
}

static void *serve(void *argument)
{
	struct background *background = argument;
	SCOPED_LOCK(&background->lock);

	while (!background->ending) {
		if (background->taken < background->queue.count)
			run_next(background);
		else
			pthread_cond_wait(&background->has_work, &background->lock);
	}
	return NULL;
}

struct pidx_error *background_start(struct background *background, background_task *run,
				    void *context, size_t item)
{
	if (background->jobs == 1)
		return run(context, item);
	SCOPED_LOCK(&background->lock);

	TRY(vec_push(&background->queue, (struct queued_task){ run, context, item }));
	/* If the system refuses all threads, background_wait runs the task. */
	if (background->queue.count - background->finished > background->thread_count &&
	    background->thread_count < background->jobs && !background->ending)
		background->thread_count += thread_start(
			&background->threads[background->thread_count], serve, background);
	else
		pthread_cond_signal(&background->has_work);
	return NULL;
}

struct pidx_error *background_wait(struct background *background)
{
	SCOPED_LOCK(&background->lock);

	while (background->finished < background->queue.count) {
		if (background->taken < background->queue.count)
			run_next(background);
		else
			pthread_cond_wait(&background->is_done, &background->lock);
	}
	struct pidx_error *error = background->error;

	background->error = NULL;
	return error;
}
