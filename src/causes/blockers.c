#include "causes/blockers.h"

/* Threads are numbered depth first, so that a thread's descendants have the next numbers. */
struct relative {
	uint32_t number, descendants, numbered;
	uint32_t leader; /* the first thread of its process */
	bool forks_processes;
};

struct families {
	const struct timelines *timelines;
	VEC(struct relative) relatives; /* by timeline */
	VEC(bool) wakes_descendant;	/* by interval */
};

static void families_deinit(struct families *families)
{
	vec_deinit(&families->relatives);
	vec_deinit(&families->wakes_descendant);
}

static bool is_blocked(const struct interval *interval)
{
	return (interval->state == STATE_SLEEPING || interval->state == STATE_DISK) &&
	       interval->waker_kind >= WAKER_THREAD && interval->waker != NO_TIMELINE;
}

/* Timelines are in the order of their starts, so a parent that is not before its child is none. */
static struct pidx_error *relate(struct families *families)
{
	const struct thread_timeline *threads = families->timelines->threads.at;
	uint32_t count = (uint32_t)families->timelines->threads.count, numbered = 0;

	TRY(vec_resize(&families->relatives, count));
	struct relative *relatives = families->relatives.at;

	for (uint32_t i = count; i--;)
		if (threads[i].parent < i)
			relatives[threads[i].parent].descendants += relatives[i].descendants + 1;
	for (uint32_t i = 0; i < count; i++) {
		struct relative *parent =
			threads[i].parent < i ? &relatives[threads[i].parent] : NULL;
		uint32_t *next = parent ? &parent->numbered : &numbered;

		relatives[i].number = *next;
		relatives[i].numbered = *next + 1;
		*next += relatives[i].descendants + 1;
		relatives[i].leader = i;
		if (parent && threads[threads[i].parent].pid == threads[i].pid)
			relatives[i].leader = parent->leader;
		else if (parent)
			parent->forks_processes = true;
	}
	return NULL;
}

static void mark_waking(struct families *families, uint32_t woken, const struct interval *wait)
{
	const struct relative *relative = &families->relatives.at[wait->waker];
	const struct thread_timeline *waker = &families->timelines->threads.at[wait->waker];

	if (!relative->forks_processes ||
	    families->relatives.at[woken].number - relative->number > relative->descendants)
		return;
	size_t before = COUNT_BEFORE(families->timelines->intervals.at + waker->first,
				     waker->count - 1, interval, interval->end < wait->end);

	families->wakes_descendant.at[waker->first + before] = true;
}

/* The first thread of the waker's process, if that is a child of `parent` and exits. */
static const struct thread_timeline *exiting_child(const struct families *families, uint32_t parent,
						   const struct interval *wait)
{
	const struct thread_timeline *threads = families->timelines->threads.at;
	const struct thread_timeline *child = &threads[families->relatives.at[wait->waker].leader];
	bool exits = child->end <= wait->end || child->end - wait->end <= LONGEST_EXIT_NS;

	return exits && child->parent == parent && child->pid != threads[parent].pid ? child : NULL;
}

static void prefer_long_jobs(const struct families *families, uint32_t parent, uint32_t *blockers)
{
	const struct timelines *timelines = families->timelines;
	const struct thread_timeline *thread = &timelines->threads.at[parent], *awaited = NULL;
	uint32_t blocker = NO_TIMELINE;

	for (size_t i = thread->first + thread->count; i-- > thread->first;) {
		const struct interval *interval = &timelines->intervals.at[i];
		const struct thread_timeline *child =
			is_blocked(interval) ? exiting_child(families, parent, interval) : NULL;

		if (families->wakes_descendant.at[i] ||
		    (awaited && awaited->start > interval->start))
			awaited = NULL;
		if (child && awaited) {
			blockers[i] = blocker;
		} else if (child) {
			awaited = child;
			blocker = interval->waker;
		}
	}
}

struct pidx_error *blockers_find(const struct timelines *timelines, vec_u32 *out)
{
	SCOPED(families_deinit) struct families families = { .timelines = timelines };

	TRY(vec_resize(out, timelines->intervals.count));
	TRY(vec_resize(&families.wakes_descendant, timelines->intervals.count));
	TRY(relate(&families));
	for (uint32_t number = 0; number < timelines->threads.count; number++) {
		const struct thread_timeline *thread = &timelines->threads.at[number];

		for (size_t i = thread->first; i < thread->first + thread->count; i++) {
			const struct interval *interval = &timelines->intervals.at[i];

			out->at[i] = is_blocked(interval) ? interval->waker : NO_TIMELINE;
			if (is_blocked(interval))
				mark_waking(&families, number, interval);
		}
	}
	for (uint32_t number = 0; number < timelines->threads.count; number++)
		if (families.relatives.at[number].forks_processes)
			prefer_long_jobs(&families, number, out->at);
	return NULL;
}
