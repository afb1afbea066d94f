#include "base/in_order.h"

#include <stdatomic.h>
#include <stdlib.h>

struct loop_state {
	struct ordered_loop loop;
	atomic_bool *is_made;
	pthread_mutex_t lock; /* of the thread that takes items */
	atomic_size_t taken;
	atomic_bool has_ended;
};

static bool can_take(const struct loop_state *state)
{
	size_t next = state->taken;

	return !state->has_ended && next < state->loop.count && state->is_made[next];
}

/* The caller has the lock, and this releases it. */
static struct pidx_error *take_ready(struct loop_state *state)
{
	SCOPED(release_lock) __attribute__((unused)) pthread_mutex_t *held = &state->lock;

	while (can_take(state)) {
		bool wants_more = true;
		struct pidx_error *error =
			state->loop.take(state->loop.context, state->taken, &wants_more);

		state->has_ended = error || !wants_more;
		state->taken++;
		TRY(error);
	}
	return NULL;
}

static struct pidx_error *make_and_take(void *context, unsigned worker, size_t item)
{
	struct loop_state *state = context;

	if (state->has_ended)
		return NULL;
	TRY(state->loop.make(state->loop.context, worker, item));
	size_t ahead = item - state->taken;

	state->is_made[item] = true;
	if (ahead > state->loop.most_ahead) {
		pthread_mutex_lock(&state->lock);
		TRY(take_ready(state));
	}
	while (can_take(state) && pthread_mutex_trylock(&state->lock) == 0)
		TRY(take_ready(state));
	return NULL;
}

struct pidx_error *parallel_in_order(struct jobs jobs, struct ordered_loop loop)
{
	SCOPED(release_memory) atomic_bool *is_made = calloc(loop.count + 1, sizeof(*is_made));
	struct loop_state state = { loop, is_made, .lock = PTHREAD_MUTEX_INITIALIZER };

	return is_made ? parallel_for(jobs, loop.count, make_and_take, &state) : error_no_memory();
}
