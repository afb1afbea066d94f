#include "timeline/names.h"

static struct history_entry name_now(struct histories *names, int32_t tid)
{
	const struct history_entry *entry = histories_latest(names, tid);

	return entry ? *entry : (struct history_entry){ .value = TIMELINE_UNNAMED };
}

static struct pidx_error *set_name(struct histories *names, int32_t tid, struct moment from,
				   uint32_t comm)
{
	return histories_add(names, tid, (struct history_entry){ from, .value = comm });
}

static struct pidx_error *rename_thread(struct histories *names, const struct change *change)
{
	struct history_entry now = name_now(names, change->tid);

	/* A thread's first name is also the best one for what it did before. */
	return set_name(names, change->tid,
			now.value == TIMELINE_UNNAMED ? now.from : change->moment, change->subject);
}

struct pidx_error *names_replay(struct histories *names, struct ordered_changes changes,
				uint32_t idle)
{
	TRY(set_name(names, 0, (struct moment){ 0 }, idle));
	for (size_t i = 0; i < changes.order->count; i++) {
		const struct change *change = change_in_order(changes, i);

		if (change->kind == CHANGE_FORK)
			TRY(set_name(names, change->tid, change->moment,
				     name_now(names, change->parent_tid).value));
		else if (change->kind == CHANGE_COMM || change->kind == CHANGE_EXEC)
			TRY(rename_thread(names, change));
	}
	return histories_end(names);
}
