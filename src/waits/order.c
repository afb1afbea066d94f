#include "waits/order.h"

#include "base/dict.h"
#include "base/in_order.h"
#include "base/sort.h"

enum {
	SLICE_EVENTS = 4096, /* on average, at least */
	MOST_SLICES = 1 << 14,
	AHEAD = 16
};

/* Events are dealt into slices of time, which are small enough to be sorted within the cache. */
struct sorter {
	const struct evidence *evidence;
	event_taker *take;
	void *context;
	vec_u32 order;
	vec_u32 kept; /* by slice: how many of its events are no copies */
	size_t shares, slices;
	unsigned shift; /* from a time since the first to its slice */
	/* By share of the events, and slice: first their count, and then the place for the next. */
	vec_u32 places;
	VEC(uint16_t) slice_of_event; /* `slices` for one that has no time */
	struct {
		_Alignas(64) vec_keyed items, spare;
	} workers[PARALLEL_MAX];
};

static void sorter_deinit(struct sorter *sorter)
{
	vec_deinit(&sorter->order);
	vec_deinit(&sorter->kept);
	vec_deinit(&sorter->places);
	vec_deinit(&sorter->slice_of_event);
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		vec_deinit(&sorter->workers[i].items);
		vec_deinit(&sorter->workers[i].spare);
	}
}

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
static size_t settle_tie(const struct evidence *evidence, struct keyed *tied, size_t count)
{
	struct sched_event room, other;
	size_t kept = 1;

	for (size_t i = 0; i < count; i++)
		tied[i].key = rank_of(evidence_event(evidence, (size_t)tied[i].value, &room));
	qsort(tied, count, sizeof(*tied), compare_ranks);
	for (size_t i = 1; i < count; i++)
		if (!is_copy(evidence_event(evidence, (size_t)tied[i].value, &room),
			     evidence_event(evidence, (size_t)tied[kept - 1].value, &other)))
			tied[kept++] = tied[i];
	return kept;
}

static uint32_t *places_of(const struct sorter *sorter, size_t share)
{
	return sorter->places.at + share * (sorter->slices + 1);
}

static struct pidx_error *count_share(void *context, unsigned worker, size_t share)
{
	const struct sorter *sorter = context;
	const struct evidence *evidence = sorter->evidence;
	uint32_t *counts = places_of(sorter, share);
	size_t end = evidence_share(evidence, share + 1, sorter->shares);

	(void)worker;
	for (size_t i = evidence_share(evidence, share, sorter->shares); i < end; i++) {
		struct sched_event room;
		const struct sched_event *event = evidence_event(evidence, i, &room);
		size_t slice = event->kind == SCHED_PRESENT
				       ? sorter->slices
				       : (size_t)((event->time - evidence->traits.first_time) >>
						  sorter->shift);

		sorter->slice_of_event.at[i] = (uint16_t)slice;
		counts[slice]++;
	}
	return NULL;
}

static struct pidx_error *deal_share(void *context, unsigned worker, size_t share)
{
	const struct sorter *sorter = context;
	uint32_t *places = places_of(sorter, share);
	size_t end = evidence_share(sorter->evidence, share + 1, sorter->shares);

	(void)worker;
	for (size_t i = evidence_share(sorter->evidence, share, sorter->shares); i < end; i++)
		sorter->order.at[places[sorter->slice_of_event.at[i]]++] = (uint32_t)i;
	return NULL;
}

static uint32_t *start_of_slice(const struct sorter *sorter, size_t slice)
{
	return sorter->order.at + (slice ? places_of(sorter, sorter->shares - 1)[slice - 1] : 0);
}

static struct pidx_error *sort_slice(void *context, unsigned worker, size_t slice)
{
	struct sorter *sorter = context;
	const struct evidence *evidence = sorter->evidence;
	uint32_t *order = start_of_slice(sorter, slice);
	vec_keyed *items = &sorter->workers[worker].items;
	size_t count = (size_t)(start_of_slice(sorter, slice + 1) - order);

	items->count = 0;
	TRY(vec_reserve(items, count));
	for (size_t i = 0; i < count; i++) {
		if (count - i > AHEAD)
			__builtin_prefetch(evidence_time(evidence, order[i + AHEAD]));
		items->at[i] = (struct keyed){
			*evidence_time(evidence, order[i]) - evidence->traits.first_time, order[i]
		};
	}
	items->count = count;
	TRY(sort_keyed(items, &sorter->workers[worker].spare));
	for (size_t first = 0, next; first < count; first = next) {
		for (next = first + 1; next < count && items->at[next].key == items->at[first].key;)
			next++;
		size_t kept = next - first == 1
				      ? 1
				      : settle_tie(evidence, items->at + first, next - first);

		for (size_t i = 0; i < kept; i++)
			*order++ = (uint32_t)items->at[first + i].value;
	}
	sorter->kept.at[slice] = (uint32_t)(order - start_of_slice(sorter, slice));
	return NULL;
}

static struct pidx_error *hand_over(void *context, size_t slice, bool *wants_more)
{
	const struct sorter *sorter = context;

	(void)wants_more;
	return sorter->take(sorter->context, start_of_slice(sorter, slice), sorter->kept.at[slice]);
}

struct pidx_error *evidence_in_order(const struct evidence *evidence, struct jobs jobs,
				     event_taker *take, void *context)
{
	SCOPED(sorter_deinit)
	struct sorter sorter = { evidence, take, context, .shares = jobs.count };
	size_t count = evidence_count(evidence);
	uint64_t span = evidence->traits.last_time - evidence->traits.first_time;
	uint32_t place = 0;

	if (!evidence->traits.last_time)
		return NULL;
	while (span >> sorter.shift > count / SLICE_EVENTS + 1 ||
	       span >> sorter.shift >= MOST_SLICES)
		sorter.shift++;
	sorter.slices = (size_t)(span >> sorter.shift) + 1;
	TRY(vec_reserve(&sorter.order, count));
	TRY(vec_resize(&sorter.kept, sorter.slices));
	TRY(vec_reserve(&sorter.slice_of_event, count));
	TRY(vec_resize(&sorter.places, sorter.shares * (sorter.slices + 1)));
	TRY(parallel_for(jobs, sorter.shares, count_share, &sorter));
	for (size_t slice = 0; slice <= sorter.slices; slice++) {
		for (size_t share = 0; share < sorter.shares; share++) {
			uint32_t *own = &places_of(&sorter, share)[slice];

			place += *own;
			*own = place - *own;
		}
	}
	TRY(parallel_for(jobs, sorter.shares, deal_share, &sorter));
	return parallel_in_order(jobs, (struct ordered_loop){ sorter.slices, SIZE_MAX, sort_slice,
							      hand_over, &sorter });
}

static struct pidx_error *append(void *order, const uint32_t *numbers, size_t count)
{
	return vec_append((vec_u32 *)order, numbers, count);
}

struct pidx_error *evidence_sort(const struct evidence *evidence, struct jobs jobs, vec_u32 *order)
{
	TRY(vec_reserve(order, evidence_count(evidence)));
	return evidence_in_order(evidence, jobs, append, order);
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
static struct pidx_error *leave_namespace(struct evidence *evidence, const vec_u32 *order)
{
	SCOPED(dict_deinit) aliases known = { 0 };

	vec_each(next, order)
		if (*next < evidence->events.count)
			TRY(learn_alias(&known, &evidence->events.at[*next]));
	for (size_t i = order->count; i--;) {
		if (order->at[i] >= evidence->events.count)
			continue;
		struct sched_event *event = &evidence->events.at[order->at[i]];

		TRY(learn_alias(&known, event));
		if (event->tid < 0 && event->kernel_tid)
			event->tid = own_tid(&known, event->kernel_tid);
		if (event->kind >= SCHED_WAKING && event->kind <= SCHED_SWITCH)
			event->other = own_tid(&known, event->other);
	}
	return NULL;
}

struct pidx_error *evidence_unify_tids(struct evidence *evidence, const vec_u32 *order)
{
	if (evidence->traits.has_other_namespace)
		return leave_namespace(evidence, order);
	if (!evidence->traits.has_given_up_tids)
		return NULL;
	vec_each(event, &evidence->events)
		if (event->tid < 0 && event->kernel_tid)
			event->tid = event->kernel_tid;
	return NULL;
}
