/* What each thread was called. */
#include "timeline/names.h"

uint32_t timeline_comm(const struct timeline *timeline, int32_t tid, struct moment moment,
		       struct period *valid)
{
	const struct history_entry *entry = histories_at(&timeline->names, tid, moment, valid);

	return entry ? entry->value : TIMELINE_UNNAMED;
}

static struct history_entry name_now(struct timeline *timeline, int32_t tid)
{
	const struct history_entry *entry = histories_latest(&timeline->names, tid);

	return entry ? *entry : (struct history_entry){ .value = TIMELINE_UNNAMED };
}

static struct pidx_error *set_name(struct timeline *timeline, int32_t tid, struct moment from,
				   uint32_t comm)
{
	return histories_add(&timeline->names, tid, (struct history_entry){ from, .value = comm });
}

static struct pidx_error *rename_thread(struct timeline *timeline, const struct change *change)
{
	struct history_entry now = name_now(timeline, change->tid);

	/* A thread's first name is also the best one for what it did before. */
	return set_name(timeline, change->tid,
			now.value == TIMELINE_UNNAMED ? now.from : change->moment, change->subject);
}

struct pidx_error *names_replay(struct timeline *timeline, const struct change *changes,
				uint32_t idle)
{
	TRY(set_name(timeline, 0, (struct moment){ 0 }, idle));
	for (size_t i = 0; i < timeline->order.count; i++) {
		const struct change *change = timeline_change_in_order(timeline, changes, i);

		if (change->kind == CHANGE_FORK)
			TRY(set_name(timeline, change->tid, change->moment,
				     name_now(timeline, change->parent_tid).value));
		else if (change->kind == CHANGE_COMM || change->kind == CHANGE_EXEC)
			TRY(rename_thread(timeline, change));
	}
	return histories_end(&timeline->names);
}
