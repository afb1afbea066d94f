#include "waits/order.h"

#include "base/dict.h"

/* Records keep the order of the file. Samples come in no fixed order, so their contents decide. */
static uint64_t rank_of(const struct sched_event *event)
{
	uint64_t kind = event->kind == SCHED_IN ? SCHED_OUT : event->kind;
	bool is_sample = kind >= SCHED_SAMPLE && kind < SCHED_OUT;
	uint64_t contents = (uint64_t)(event->cpu & 0xfff) << 44 |
			    (uint64_t)(event->tid & 0x3fffff) << 22 | (event->other & 0x3fffff);

	return kind << 56 | (is_sample ? contents : 0);
}

static int compare_ranks(const void *a, const void *b)
{
	const struct keyed *x = a, *y = b;

	return x->key != y->key ? COMPARE(x->key, y->key) : COMPARE(x->value, y->value);
}

static bool is_copy(const struct sched_event *a, const struct sched_event *b)
{
	return a->kind == b->kind && a->tid == b->tid && a->cpu == b->cpu && a->other == b->other;
}

/* Of events with one time. A perf that is overloaded may write a stretch of records twice. */
static size_t settle_tie(const struct sched_event *events, struct keyed *tied, size_t count)
{
	size_t kept = 1;

	for (size_t i = 0; i < count; i++)
		tied[i].key = rank_of(&events[tied[i].value]);
	qsort(tied, count, sizeof(*tied), compare_ranks);
	for (size_t i = 1; i < count; i++)
		if (!is_copy(&events[tied[i].value], &events[tied[kept - 1].value]))
			tied[kept++] = tied[i];
	return kept;
}

struct pidx_error *evidence_sort(const struct evidence *evidence, vec_keyed *order)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };
	size_t kept = 0;

	TRY(vec_reserve(order, evidence->events.count));
	for (size_t i = 0; i < evidence->events.count; i++)
		if (evidence->events.at[i].kind != SCHED_PRESENT)
			order->at[order->count++] =
				(struct keyed){ evidence->events.at[i].time - evidence->start, i };
	TRY(sort_keyed(order, &spare));
	for (size_t first = 0, end; first < order->count; first = end) {
		for (end = first + 1;
		     end < order->count && order->at[end].key == order->at[first].key;)
			end++;
		size_t count = end - first == 1 ? 1
						: settle_tie(evidence->events.at, order->at + first,
							     end - first);

		for (size_t i = 0; i < count; i++)
			order->at[kept++] = order->at[first + i];
	}
	order->count = kept;
	return NULL;
}

struct alias {
	int32_t key; /* the kernel's tid */
	int32_t tid;
};

typedef DICT(struct alias) aliases;

static int32_t own_tid(const aliases *known, int32_t kernel_tid)
{
	const struct alias *alias = dict_find(known, &kernel_tid);

	return alias ? alias->tid : 0;
}

static struct pidx_error *learn_alias(aliases *known, const struct sched_event *event)
{
	struct alias *alias;

	if (event->tid <= 0 || !event->kernel_tid)
		return NULL;
	TRY(dict_get(known, &event->kernel_tid, &alias));
	alias->tid = event->tid;
	return NULL;
}

/* A thread may be woken before it is first sampled, so each event goes by the next sample. */
static struct pidx_error *leave_namespace(struct evidence *evidence, const vec_keyed *order)
{
	SCOPED(dict_deinit) aliases known = { 0 };

	vec_each(next, order)
		TRY(learn_alias(&known, &evidence->events.at[next->value]));
	for (size_t i = order->count; i--;) {
		struct sched_event *event = &evidence->events.at[order->at[i].value];

		TRY(learn_alias(&known, event));
		if (event->tid < 0 && event->kernel_tid)
			event->tid = own_tid(&known, event->kernel_tid);
		if (event->kind >= SCHED_WAKING && event->kind <= SCHED_SWITCH)
			event->other = own_tid(&known, event->other);
	}
	return NULL;
}

struct pidx_error *evidence_unify_tids(struct evidence *evidence, const vec_keyed *order)
{
	vec_each(event, &evidence->events)
		if (event->tid > 0 && event->kernel_tid && event->kernel_tid != event->tid)
			return leave_namespace(evidence, order);
	vec_each(event, &evidence->events)
		if (event->tid < 0 && event->kernel_tid)
			event->tid = event->kernel_tid;
	return NULL;
}
