#include "waits/exits.h"

#include "base/parallel.h"
#include "base/sort.h"

#define MS 1000000ULL
#define ANY_DELAY UINT64_MAX
/* An exec releases the parent of a vfork shortly before it is recorded. */
#define EXEC_LAG_NS MS

/* What an ending is to the thread that waits. */
enum relation {
	EXIT_OF_SIBLING,
	EXIT_OF_CHILD,
	EXEC_OF_CHILD,
	EXIT_OF_PROCESS,
};

/*
 * How long after the ending a wait may end. It must be soon if a timeout or a stranger could have
 * ended it too, the more so in a thread that did not create the one that ends.
 */
static const struct rule {
	enum stack_kind kind;
	enum relation relation;
	uint64_t creator_ns, other_ns;
} rules[] = {
	{ STACK_JOIN, EXIT_OF_SIBLING, ANY_DELAY, ANY_DELAY },
	{ STACK_CHILD, EXIT_OF_CHILD, ANY_DELAY, ANY_DELAY },
	{ STACK_VFORK, EXEC_OF_CHILD, ANY_DELAY, 0 },
	{ STACK_VFORK, EXIT_OF_CHILD, ANY_DELAY, 0 },
	{ STACK_FUTEX, EXIT_OF_SIBLING, 20 * MS, MS / 2 },
	{ STACK_POLL, EXIT_OF_CHILD, 50 * MS, MS },
	{ STACK_PIPE, EXIT_OF_PROCESS, 50 * MS, 50 * MS },
	{ STACK_UNNAMED, EXIT_OF_SIBLING, 5 * MS, 0 },
	{ STACK_UNNAMED, EXIT_OF_CHILD, 5 * MS, 0 },
	{ STACK_UNNAMED, EXEC_OF_CHILD, 5 * MS, 0 },
};

/* The wait that an ending fits best, in one relation. */
struct claim {
	struct phase *wait;
	uint64_t doubt_ns;
	uint32_t waiter; /* the first wins a tie, and its first wait */
};

struct matcher {
	const struct evidence *evidence;
	struct schedule *schedule;
	vec_keyed groups;	  /* of endings, by relation and by whom it is to; then by time */
	VEC(struct claim) claims; /* for each of those */
	pthread_mutex_t lock;	  /* of the claims */
};

static void matcher_deinit(struct matcher *matcher)
{
	vec_deinit(&matcher->groups);
	vec_deinit(&matcher->claims);
}

static uint64_t group_of(enum relation relation, uint32_t whom)
{
	return (uint64_t)relation << 32 | (relation == EXIT_OF_PROCESS ? 0 : whom);
}

static struct pidx_error *group_endings(struct matcher *matcher)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };
	vec_keyed *groups = &matcher->groups;

	for (size_t i = 0; i < matcher->schedule->endings.count; i++) {
		const struct ending *ending = &matcher->schedule->endings.at[i];
		const struct sched_event *event = ending->event;
		uint64_t group =
			event->kind == SCHED_EXEC ? group_of(EXEC_OF_CHILD, ending->process_creator)
			: ending->ends_process	  ? group_of(EXIT_OF_CHILD, (uint32_t)event->other)
						  : group_of(EXIT_OF_SIBLING, (uint32_t)event->pid);

		TRY(vec_push(groups, (struct keyed){ group, i }));
		if (ending->ends_process)
			TRY(vec_push(groups, (struct keyed){ group_of(EXIT_OF_PROCESS, 0), i }));
	}
	TRY(sort_keyed(groups, &spare));
	return vec_resize(&matcher->claims, groups->count);
}

static const struct ending *ending_of(const struct matcher *matcher, const struct keyed *entry)
{
	return &matcher->schedule->endings.at[entry->value];
}

/* The last ending within the wait that the rule admits, or NULL. */
static const struct keyed *apply(const struct matcher *matcher, const struct rule *rule,
				 uint32_t waiter, uint64_t start, uint64_t end)
{
	bool of_exec = rule->relation == EXEC_OF_CHILD;
	uint64_t group = group_of(rule->relation,
				  of_exec ? waiter
					  : (uint32_t)matcher->schedule->lives.at[waiter].pid),
		 last = end + (of_exec && rule->kind == STACK_VFORK ? EXEC_LAG_NS : 0);
	size_t count = COUNT_BEFORE(
		matcher->groups.at, matcher->groups.count, entry,
		entry->key < group ||
			(entry->key == group && ending_of(matcher, entry)->event->time <= last));

	if (!count || matcher->groups.at[count - 1].key != group)
		return NULL;
	const struct ending *ending = ending_of(matcher, &matcher->groups.at[count - 1]);
	uint64_t time = ending->event->time;
	uint32_t creator =
		rule->relation == EXIT_OF_SIBLING ? ending->creator : ending->process_creator;

	if (time <= start || (time < end ? end - time : 0) >=
				     (creator == waiter ? rule->creator_ns : rule->other_ns))
		return NULL;
	return &matcher->groups.at[count - 1];
}

/* Without wakings, any thread may have ended a wait that others can end. */
static enum stack_kind kind_of_wait(const struct evidence *evidence, const struct phase *wait)
{
	enum stack_kind kind = stack_kind_of(wait->stop);
	bool is_shared = kind == STACK_FUTEX || kind == STACK_POLL || kind == STACK_PIPE;

	return is_shared && !evidence->has_wakings ? STACK_UNNAMED : kind;
}

static void stake_claim(struct matcher *matcher, uint32_t waiter, uint64_t start,
			struct phase *wait)
{
	enum stack_kind kind = kind_of_wait(matcher->evidence, wait);
	const struct keyed *best = NULL;
	bool is_sure = false;

	for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
		const struct keyed *found =
			rule->kind == kind ? apply(matcher, rule, waiter, start, wait->end) : NULL;

		if (found && (!best || found->value > best->value)) {
			best = found;
			is_sure = rule->creator_ns == ANY_DELAY;
		}
	}
	if (!best)
		return;
	struct claim *claim = &matcher->claims.at[best - matcher->groups.at];
	uint64_t doubt_ns = is_sure ? 0 : wait->end - ending_of(matcher, best)->event->time + 1;
	SCOPED_LOCK(&matcher->lock);

	if (!claim->wait || doubt_ns < claim->doubt_ns ||
	    (doubt_ns == claim->doubt_ns && waiter < claim->waiter))
		*claim = (struct claim){ wait, doubt_ns, waiter };
}

static struct pidx_error *stake_claims(void *context, unsigned worker, size_t waiter)
{
	struct matcher *matcher = context;
	const struct life *life = &matcher->schedule->lives.at[waiter];
	uint64_t start = life->start;

	(void)worker;
	vec_each(phase, &life->phases) {
		if (phase->waker_kind == WAKER_UNKNOWN && !phase->waking && !phase->is_cut_short)
			stake_claim(matcher, (uint32_t)waiter, start, phase);
		start = phase->end;
	}
	return NULL;
}

struct pidx_error *exits_explain(const struct evidence *evidence, struct jobs jobs,
				 struct schedule *schedule)
{
	SCOPED(matcher_deinit)
	struct matcher matcher = { evidence, schedule, .lock = PTHREAD_MUTEX_INITIALIZER };

	TRY(group_endings(&matcher));
	if (matcher.groups.count)
		TRY(parallel_for(jobs, schedule->lives.count, stake_claims, &matcher));
	for (size_t i = 0; i < matcher.claims.count; i++) {
		const struct ending *ending = ending_of(&matcher, &matcher.groups.at[i]);
		struct phase *wait = matcher.claims.at[i].wait;

		if (!wait)
			continue;
		wait->waking = ending->event;
		wait->woken_at = ending->event->time;
		wait->waker = ending->life;
		wait->waker_kind = WAKER_EXIT;
	}
	return NULL;
}
