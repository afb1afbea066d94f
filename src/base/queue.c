#include "base/queue.h"

void queue_init(struct queue *queue, size_t item_size)
{
	*queue = (struct queue){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
				 .item_size = item_size };
}

void queue_deinit(struct queue *queue)
{
	vec_deinit(&queue->items);
}

static void note_length(struct queue *queue)
{
	queue->wants_more = queue->items.count / queue->item_size + 1 < queue->threads;
}

struct pidx_error *queue_put(struct queue *queue, const void *item)
{
	SCOPED_LOCK(&queue->lock);

	TRY(vec_append(&queue->items, item, queue->item_size));
	note_length(queue);
	pthread_cond_signal(&queue->changed);
	return NULL;
}

bool queue_take_leftover(struct queue *queue, void *item)
{
	if (!queue->items.count)
		return false;
	queue->items.count -= queue->item_size;
	memcpy(item, queue->items.at + queue->items.count, queue->item_size);
	note_length(queue);
	return true;
}

static struct pidx_error *work(void *context, unsigned worker, size_t number)
{
	struct queue *queue = context;
	struct pidx_error *error = NULL;
	uint64_t item[QUEUE_LARGEST_ITEM / sizeof(uint64_t)];
	SCOPED_LOCK(&queue->lock);

	(void)number;
	while (!queue->failed && (queue->items.count || queue->busy)) {
		if (!queue_take_leftover(queue, item)) {
			pthread_cond_wait(&queue->changed, &queue->lock);
			continue;
		}
		queue->busy++;
		pthread_mutex_unlock(&queue->lock);
		error = queue->task(queue->context, worker, item);
		pthread_mutex_lock(&queue->lock);
		queue->busy--;
		queue->failed |= error != NULL;
	}
	pthread_cond_broadcast(&queue->changed);
	return error;
}

struct pidx_error *queue_run(struct queue *queue, struct jobs jobs, queue_task *task, void *context)
{
	queue->threads = jobs.count;
	queue->task = task;
	queue->context = context;
	return parallel_for(jobs, jobs.count, work, queue);
}
