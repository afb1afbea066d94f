#include "base/background.h"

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

static void serve(void *context, unsigned helper)
{
	struct background *background = context;
	SCOPED_LOCK(&background->lock);

	(void)helper;
	while (!background->ending && background->taken < background->queue.count)
		run_next(background);
	background->helpers--;
}

void background_init(struct background *background, struct jobs jobs)
{
	*background = (struct background){ jobs,
					   { serve, background, .wanted = 0 },
					   .lock = PTHREAD_MUTEX_INITIALIZER,
					   .is_done = PTHREAD_COND_INITIALIZER };
}

void background_deinit(struct background *background)
{
	if (!background->jobs.crew)
		return;
	pthread_mutex_lock(&background->lock);
	background->ending = true;
	pthread_mutex_unlock(&background->lock);
	crew_recall(background->jobs.crew, &background->errand);
	vec_deinit(&background->queue);
	pidx_error_free(background->error);
}

static struct pidx_error *add_task(struct background *background, struct queued_task task,
				   bool *wants_helper)
{
	SCOPED_LOCK(&background->lock);

	TRY(vec_push(&background->queue, task));
	*wants_helper = background->helpers < background->jobs.count;
	background->helpers += *wants_helper;
	return NULL;
}

/* If no helper comes, background_wait runs the task. */
struct pidx_error *background_start(struct background *background, background_task *run,
				    void *context, size_t item)
{
	bool wants_helper;

	if (!background->jobs.crew)
		return run(context, item);
	TRY(add_task(background, (struct queued_task){ run, context, item }, &wants_helper));
	if (wants_helper)
		crew_ask(background->jobs.crew, &background->errand, 1);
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
