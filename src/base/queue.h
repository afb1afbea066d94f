/* Work for several threads, which may give rise to more. The last item put is taken first. */
#pragma once

#include "base/parallel.h"
#include "base/vec.h"

#include <stdatomic.h>

enum {
	QUEUE_LARGEST_ITEM = 64
};

/* `item` is a copy that lasts for the call. */
typedef struct pidx_error *queue_task(void *context, unsigned worker, void *item);

struct queue {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	VEC(char) items;
	size_t item_size;
	unsigned threads, busy;
	bool failed;
	atomic_bool wants_more;
	queue_task *task;
	void *context;
};

void queue_init(struct queue *queue, size_t item_size);
void queue_deinit(struct queue *queue);
MUST struct pidx_error *queue_put(struct queue *queue, const void *item);
/* Returns when all is done, or something has failed. */
MUST struct pidx_error *queue_run(struct queue *queue, struct jobs jobs, queue_task *task,
				  void *context);
/* After a failure: an item that was never run. */
bool queue_take_leftover(struct queue *queue, void *item);

/* Whether another thread is out of work, or about to be. */
static inline bool queue_wants_more(const struct queue *queue)
{
	return atomic_load_explicit(&queue->wants_more, memory_order_relaxed);
}
