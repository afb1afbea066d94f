#include "causes/sweep.h"

/* The sweep follows `timeline` until `end`. */
struct level {
	uint64_t end;
	uint32_t timeline, hop;
};

struct follower {
	struct interval_range left[GROUPS];
	bool is_met, on_chain;
};

void sweep_deinit(struct sweep *sweep)
{
	vec_deinit(&sweep->hops);
	vec_deinit(&sweep->segments);
	vec_deinit(&sweep->chain);
	vec_deinit(&sweep->followers);
}

static const struct thread_timeline *thread_of(const struct sweep *sweep, uint32_t timeline)
{
	return &sweep->blockers->timelines->threads.at[timeline];
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static bool may_follow(const struct sweep *sweep, uint32_t timeline)
{
	return timeline != NO_TIMELINE && !sweep->followers.at[timeline].on_chain &&
	       sweep->now < thread_of(sweep, timeline)->end;
}

static inline struct pidx_error *follow(struct sweep *sweep, struct level level)
{
	const struct thread_timeline *thread = thread_of(sweep, level.timeline);
	struct follower *follower = &sweep->followers.at[level.timeline];

	if (!follower->is_met)
		memcpy(follower->left, thread->groups, sizeof(follower->left));
	follower->is_met = follower->on_chain = true;
	level.end = earlier(level.end, thread->end);
	return vec_push(&sweep->chain, level);
}

static inline struct pidx_error *add_segment(struct sweep *sweep, uint32_t hop,
					     interval_id interval, uint64_t end)
{
	struct segment segment = { sweep->now, end, hop, interval, sweep->own };

	sweep->now = end;
	return vec_push(&sweep->segments, segment);
}

static struct pidx_error *step_before_fork(struct sweep *sweep, struct level level)
{
	const struct thread_timeline *thread = thread_of(sweep, level.timeline);

	level.end = earlier(level.end, thread->start);
	level.timeline = thread->parent;
	if (may_follow(sweep, level.timeline))
		return follow(sweep, level);
	struct hop hop = sweep->hops.at[level.hop];

	return add_segment(sweep, hop.outer, hop.wait, level.end);
}

static struct pidx_error *step(struct sweep *sweep, struct level level)
{
	const struct timelines *timelines = sweep->blockers->timelines;
	interval_id id;

	if (sweep->now < thread_of(sweep, level.timeline)->start)
		return step_before_fork(sweep, level);
	TRY(timelines_seek(timelines, sweep->followers.at[level.timeline].left, sweep->now, &id));
	uint32_t blocker = blocker_of(sweep->blockers, level.timeline, id);
	uint64_t end =
		earlier(level.end, interval_end(timelines_block(timelines, id), id % BLOCK_ROWS));

	if (level.hop == NO_HOP)
		sweep->own = id;
	if (!may_follow(sweep, blocker))
		return add_segment(sweep, level.hop, id, end);
	if (sweep->hops.count == NO_HOP)
		return error_new("the critical path has too many waits");
	TRY(vec_push(&sweep->hops, (struct hop){ level.hop, id }));
	return follow(sweep, (struct level){ end, blocker, (uint32_t)sweep->hops.count - 1 });
}

static struct pidx_error *sweep_until(struct sweep *sweep, uint64_t end)
{
	while (sweep->now < end) {
		struct level last = sweep->chain.at[sweep->chain.count - 1];

		if (sweep->now < last.end) {
			TRY(step(sweep, last));
			continue;
		}
		sweep->followers.at[last.timeline].on_chain = false;
		sweep->chain.count--;
	}
	return NULL;
}

struct pidx_error *sweep_part(struct sweep *sweep, uint32_t timeline, uint64_t start, uint64_t end)
{
	TRY(vec_resize(&sweep->followers, sweep->blockers->timelines->threads.count));
	vec_each(level, &sweep->chain)
		sweep->followers.at[level->timeline].on_chain = false;
	sweep->chain.count = sweep->hops.count = 0;
	/* The segment that holds the moment before is of an earlier part. */
	sweep->now = start - (start > thread_of(sweep, timeline)->start);
	TRY(follow(sweep, (struct level){ UINT64_MAX, timeline, NO_HOP }));
	TRY(sweep_until(sweep, start));
	sweep->segments.count = 0;
	return sweep_until(sweep, end);
}
