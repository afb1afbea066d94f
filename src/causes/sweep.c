#include "causes/sweep.h"

/* The sweep follows `timeline` until `end`. */
struct level {
	uint64_t end;
	uint32_t timeline, hop;
};

struct follower {
	uint32_t passed; /* of its intervals */
	bool on_chain;
};

struct sweep {
	struct critical_path *path;
	const struct timelines *timelines;
	const uint32_t *blockers;
	uint64_t now;
	uint32_t own;
	VEC(struct level) chain;
	VEC(struct follower) followers; /* by timeline */
};

void critical_path_deinit(struct critical_path *path)
{
	vec_deinit(&path->hops);
	vec_deinit(&path->segments);
}

static void sweep_deinit(struct sweep *sweep)
{
	vec_deinit(&sweep->chain);
	vec_deinit(&sweep->followers);
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static bool may_follow(const struct sweep *sweep, uint32_t timeline)
{
	return timeline != NO_TIMELINE && !sweep->followers.at[timeline].on_chain &&
	       sweep->now < sweep->timelines->threads.at[timeline].end;
}

static struct pidx_error *follow(struct sweep *sweep, struct level level)
{
	level.end = earlier(level.end, sweep->timelines->threads.at[level.timeline].end);
	sweep->followers.at[level.timeline].on_chain = true;
	return vec_push(&sweep->chain, level);
}

static struct pidx_error *add_segment(struct sweep *sweep, uint32_t hop, uint32_t interval,
				      uint64_t end)
{
	struct segment segment = { sweep->now, end, hop, interval, sweep->own };

	sweep->now = end;
	return vec_push(&sweep->path->segments, segment);
}

static struct pidx_error *step_before_fork(struct sweep *sweep, struct level level)
{
	const struct thread_timeline *thread = &sweep->timelines->threads.at[level.timeline];

	level.end = earlier(level.end, thread->start);
	level.timeline = thread->parent;
	if (may_follow(sweep, level.timeline))
		return follow(sweep, level);
	struct hop hop = sweep->path->hops.at[level.hop];

	return add_segment(sweep, hop.outer, hop.wait, level.end);
}

static struct pidx_error *step(struct sweep *sweep, struct level level)
{
	const struct thread_timeline *thread = &sweep->timelines->threads.at[level.timeline];
	const struct interval *intervals = sweep->timelines->intervals.at + thread->first;
	uint32_t *passed = &sweep->followers.at[level.timeline].passed;

	if (sweep->now < thread->start)
		return step_before_fork(sweep, level);
	while (intervals[*passed].end <= sweep->now)
		++*passed;
	uint32_t number = (uint32_t)thread->first + *passed, blocker = sweep->blockers[number];
	uint64_t end = earlier(level.end, intervals[*passed].end);

	if (level.hop == NO_HOP)
		sweep->own = number;
	if (!may_follow(sweep, blocker))
		return add_segment(sweep, level.hop, number, end);
	if (sweep->path->hops.count == NO_HOP)
		return error_new("the critical path has too many waits");
	TRY(vec_push(&sweep->path->hops, (struct hop){ level.hop, number }));
	return follow(sweep, (struct level){ end, blocker, (uint32_t)sweep->path->hops.count - 1 });
}

struct pidx_error *critical_path_add(struct critical_path *path, const struct timelines *timelines,
				     const uint32_t *blockers, uint32_t timeline)
{
	SCOPED(sweep_deinit)
	struct sweep sweep = { .path = path,
			       .timelines = timelines,
			       .blockers = blockers,
			       .now = timelines->threads.at[timeline].start };

	TRY(vec_resize(&sweep.followers, timelines->threads.count));
	TRY(follow(&sweep, (struct level){ UINT64_MAX, timeline, NO_HOP }));
	while (sweep.chain.count) {
		struct level last = sweep.chain.at[sweep.chain.count - 1];

		if (sweep.now < last.end) {
			TRY(step(&sweep, last));
			continue;
		}
		sweep.followers.at[last.timeline].on_chain = false;
		sweep.chain.count--;
	}
	return NULL;
}
