#include "build/wait_evidence.h"

#include "index/fields.h"
#include "rows/rows.h"
#include "waits/losses.h"
#include "waits/stack_kinds.h"

#include <stdatomic.h>
#include <stdio.h>

#define QUIET_NS 100000000
#define NO_TRAITS ((struct event_traits){ .first_time = UINT64_MAX })

enum {
	SWITCHES_AT_ONCE = 1 << 16
};

/* Of a tracepoint's common_flags. */
enum {
	IN_HARD_INTERRUPT = 0x08 | 0x40,
	IN_SOFT_INTERRUPT = 0x10
};

enum {
	OWN_TID,
	FLAGS,
	PREVIOUS_STATE,
	NEXT_TID,
	WOKEN_TID,
	FIELDS
};

static const char *const field_names[FIELDS] = { "trace.common_pid", "trace.common_flags",
						 "trace.prev_state", "trace.next_pid",
						 "trace.pid" };

struct block_reader {
	struct block block;
	struct stored_values values[FIELDS];
	vec_u64 aside;
};

struct gatherer {
	struct pidx_index *samples;
	struct gathered *out;
	const struct stored_field *fields[FIELDS];
	struct block_reader *readers[PARALLEL_MAX];
	atomic_bool *stack_is_read;
	pthread_mutex_t lock; /* of all in `out` but the events themselves */
};

void gathered_deinit(struct gathered *gathered)
{
	vec_deinit(&gathered->events.list);
	evidence_deinit(&gathered->evidence);
	vec_deinit(&gathered->aside);
}

static void gatherer_deinit(struct gatherer *gatherer)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		if (gatherer->readers[i])
			vec_deinit(&gatherer->readers[i]->aside);
		free(gatherer->readers[i]);
	}
	free((void *)gatherer->stack_is_read);
}

static inline void note_traits(struct event_traits *traits, const struct sched_event *event)
{
	if (event->kind == SCHED_PRESENT)
		return;
	traits->first_time = event->time < traits->first_time ? event->time : traits->first_time;
	traits->last_time = event->time > traits->last_time ? event->time : traits->last_time;
	traits->has_losses |= event->kind == SCHED_LOSS;
	traits->shows_idle_task |= !event->tid & (event->kind >= SCHED_SWITCH);
	if (event->kernel_tid != event->tid && event->kernel_tid) {
		traits->has_other_namespace |= event->tid > 0;
		traits->has_given_up_tids |= event->tid < 0;
	}
}

static void add_traits(struct gatherer *gatherer, struct event_traits more)
{
	struct event_traits *all = &gatherer->out->evidence.traits;
	SCOPED_LOCK(&gatherer->lock);

	all->first_time = more.first_time < all->first_time ? more.first_time : all->first_time;
	all->last_time = more.last_time > all->last_time ? more.last_time : all->last_time;
	all->has_losses |= more.has_losses;
	all->shows_idle_task |= more.shows_idle_task;
	all->has_other_namespace |= more.has_other_namespace;
	all->has_given_up_tids |= more.has_given_up_tids;
}

/* Until its stack has been looked at, a waking from a soft interrupt is WAKER_NONE. */
static enum waker_kind waker_of(const struct wait_event *use, const struct stored_values *values,
				size_t row)
{
	uint64_t flags = values[FLAGS].at[row];
	bool is_idle = values[OWN_TID].has[row] && !values[OWN_TID].at[row];

	if (flags & IN_HARD_INTERRUPT || is_idle)
		return use->may_be_deferred ? WAKER_UNKNOWN : WAKER_INTERRUPT;
	return flags & IN_SOFT_INTERRUPT ? WAKER_NONE : WAKER_THREAD;
}

static void read_details(const struct wait_events *events, const struct source_row *sample,
			 const struct stored_values *values, size_t row, struct sched_event *event)
{
	const struct wait_event *use = &events->list.at[sample->event];

	event->kind = use->kind;
	event->state = STATE_UNKNOWN;
	event->kernel_tid = (int32_t)values[OWN_TID].at[row];
	if (use->kind == SCHED_SAMPLE) {
		event->period_ns = use->counts_time && sample->period <= UINT32_MAX
					   ? (uint32_t)sample->period
					   : 0;
	} else if (use->kind == SCHED_SWITCH && values[PREVIOUS_STATE].has[row]) {
		event->state =
			(uint8_t)state_of_bits(&events->states, values[PREVIOUS_STATE].at[row]);
		event->other = (int32_t)values[NEXT_TID].at[row];
	} else if (use->kind == SCHED_SWITCH) {
		event->kind = SCHED_STOP;
	} else if (use->kind == SCHED_WAKING || use->kind == SCHED_WAKING_NEW) {
		event->waker_kind = (uint8_t)waker_of(use, values, row);
		event->other = (int32_t)values[WOKEN_TID].at[row];
	}
}

static struct pidx_error *keep_aside(struct gatherer *gatherer, const struct source_row *sample,
				     struct sched_event *event)
{
	vec_u64 *aside = &gatherer->out->aside;
	SCOPED_LOCK(&gatherer->lock);

	if (aside->count >= UINT32_MAX)
		return error_new("the stacks of the waits have too many unmapped callers");
	event->place.aside = (uint32_t)aside->count;
	TRY(vec_push(aside, sample->aside_count));
	return vec_append(aside, sample->aside, sample->aside_count);
}

static struct pidx_error *read_stack(struct gatherer *gatherer, uint32_t stack)
{
	enum stack_kind kind;
	SCOPED_LOCK(&gatherer->lock);

	if (gatherer->stack_is_read[stack])
		return NULL;
	TRY(stack_kind_find(gatherer->samples, stack, &kind));
	gatherer->out->evidence.stack_kinds.at[stack] = (uint8_t)kind;
	gatherer->stack_is_read[stack] = true;
	return NULL;
}

/* Each distinct stack is read once. */
static inline struct pidx_error *look_at_stack(struct gatherer *gatherer, struct sched_event *event)
{
	bool is_soft = event->kind < SCHED_SWITCH && event->kind >= SCHED_WAKING &&
		       event->waker_kind == WAKER_NONE;

	if (!gatherer->stack_is_read[event->place.stack] &&
	    (is_soft || event->kind >= SCHED_SWITCH))
		TRY(read_stack(gatherer, event->place.stack));
	if (is_soft)
		event->waker_kind =
			evidence_stack_kind(&gatherer->out->evidence, event) == STACK_LOOPBACK
				? WAKER_THREAD
				: WAKER_INTERRUPT;
	return NULL;
}

static inline bool is_used(const struct gatherer *gatherer, const struct block *block, size_t row)
{
	return gatherer->out->events.list.at[block_at(block, COLUMN_EVENT, row)].is_used &&
	       block_at(block, COLUMN_TIME, row) - 1 < PIDX_NO_TIME - 1;
}

/* The room has been reserved. */
static struct sched_event *take_room(struct gatherer *gatherer, const struct block *block)
{
	struct evidence *evidence = &gatherer->out->evidence;
	size_t count = 0;

	for (size_t row = 0; row < block->rows; row++)
		count += is_used(gatherer, block, row);
	SCOPED_LOCK(&gatherer->lock);

	evidence->events.count += count;
	return count ? evidence->events.at + evidence->events.count - count : NULL;
}

static struct pidx_error *read_block(struct gatherer *gatherer, unsigned worker, size_t number)
{
	struct event_traits traits = NO_TRAITS;
	struct pidx_index *samples = gatherer->samples;
	struct block_reader **reader = &gatherer->readers[worker];
	struct source_row sample;

	if (samples->tables.blocks[number].flags & BLOCK_TOTALS)
		return NULL;
	if (!*reader && !(*reader = calloc(1, sizeof(**reader))))
		return error_no_memory();
	const struct block *block = &(*reader)->block;

	TRY(index_block(samples, (uint32_t)number, true, &(*reader)->block));
	struct sched_event *event = take_room(gatherer, block);

	for (size_t i = 0; event && i < FIELDS; i++)
		if (gatherer->fields[i])
			TRY(stored_field_read(samples, gatherer->fields[i], (uint32_t)number,
					      &(*reader)->values[i]));
	for (size_t row = 0; event && row < block->rows; row++) {
		if (!is_used(gatherer, block, row))
			continue;
		TRY(source_row_read(samples, block, row, &(*reader)->aside, &sample));
		*event = (struct sched_event){ .time = sample.time,
					       .pid = sample.pid,
					       .tid = samples->tables.threads[sample.thread].tid,
					       .cpu = sound_cpu(sample.cpu),
					       .place = { sample.stack, sample.mapping, 0,
							  sample.mode, sample.end } };
		read_details(&gatherer->out->events, &sample, (*reader)->values, row, event);
		if (sample.aside_count)
			TRY(keep_aside(gatherer, &sample, event));
		TRY(look_at_stack(gatherer, event));
		note_traits(&traits, event++);
	}
	add_traits(gatherer, traits);
	return NULL;
}

/* A switch record says whether it is a preemption since Linux 4.17. */
static bool tells_preemptions(const struct recording *recording)
{
	char *rest;
	unsigned long major = strtoul(recording->os_release, &rest, 10),
		      minor = *rest == '.' ? strtoul(rest + 1, NULL, 10) : 0;

	return recording->sideband.switches.has_preemptions || !major || major > 4 ||
	       (major == 4 && minor >= 17);
}

static void note_switches(struct gatherer *gatherer, size_t first)
{
	const struct evidence *evidence = &gatherer->out->evidence;
	/* The count of the real one changes meanwhile. */
	const struct evidence records = { .switches = evidence->switches };
	struct event_traits traits = NO_TRAITS;
	struct sched_event room;

	for (size_t i = first; i < evidence->switch_count && i - first < SWITCHES_AT_ONCE; i++)
		note_traits(&traits, evidence_event(&records, i, &room));
	add_traits(gatherer, traits);
}

/* The items are the blocks, and then batches of switch records. */
static struct pidx_error *gather_item(void *context, unsigned worker, size_t item)
{
	struct gatherer *gatherer = context;
	size_t blocks = index_count(gatherer->samples, ARRAY_BLOCKS);

	if (item < blocks)
		return read_block(gatherer, worker, item);
	note_switches(gatherer, (item - blocks) * SWITCHES_AT_ONCE);
	return NULL;
}

static struct pidx_error *add_samples_and_switches(const struct recording *recording,
						   struct pidx_index *samples, struct gathered *out)
{
	SCOPED(gatherer_deinit)
	struct gatherer gatherer = { samples, out, .lock = PTHREAD_MUTEX_INITIALIZER };
	SCOPED_VEC(bool) traced = { 0 };
	size_t stacks = (size_t)samples->summary.stack_count,
	       switches = recording->sideband.switches.records.count;

	vec_each(event, &out->events.list)
		TRY(vec_push(&traced, event->is_used && event->kind >= SCHED_WAKING));
	for (size_t i = 0; i < FIELDS; i++) {
		TRY(stored_field_find(samples, field_names[i], traced.at, &gatherer.fields[i]));
		if (gatherer.fields[i] && gatherer.fields[i]->type == STORED_STRING)
			gatherer.fields[i] = NULL;
	}
	TRY(vec_push(&out->aside, 0));
	TRY(vec_resize(&out->evidence.stack_kinds, stacks));
	if (!(gatherer.stack_is_read = calloc(stacks, sizeof(*gatherer.stack_is_read))))
		return error_no_memory();
	out->evidence.traits = NO_TRAITS;
	out->evidence.switches = recording->sideband.switches.records.at;
	out->evidence.switch_count = switches;
	out->evidence.unflagged = tells_preemptions(recording) ? STATE_SLEEPING : STATE_UNKNOWN;
	return parallel_for(recording->jobs,
			    index_count(samples, ARRAY_BLOCKS) +
				    (switches + SWITCHES_AT_ONCE - 1) / SWITCHES_AT_ONCE,
			    gather_item, &gatherer);
}

/*
 * perf makes up records without a time for the threads that are there when it starts. It may also
 * follow forks before it enables the other events: no whole machine goes that long without a
 * switch.
 */
static void add_tasks(const struct recording *recording, const struct pidx_index *samples,
		      struct evidence *evidence)
{
	uint64_t enabled = evidence->is_system_wide && !recording->sideband.switches.has_switches
				   ? samples->summary.first_time
				   : 0;

	vec_each(change, &recording->sideband.changes) {
		struct sched_event event = { change->moment.time, change->pid, change->tid,
					     .cpu = sound_cpu(change->cpu) };

		if (change->kind >= CHANGE_MAP || event.time >= PIDX_NO_TIME ||
		    (event.time && change->kind == CHANGE_COMM))
			continue;
		if (!event.time || change->already_running || event.time + QUIET_NS < enabled) {
			event.kind = SCHED_PRESENT;
		} else if (change->kind == CHANGE_EXEC) {
			event.kind = SCHED_EXEC;
		} else {
			event.kind = change->kind == CHANGE_FORK ? SCHED_FORK : SCHED_EXIT;
			event.other = change->kind == CHANGE_FORK ? change->parent_tid
								  : change->parent_pid;
		}
		note_traits(&evidence->traits, &event);
		evidence->events.at[evidence->events.count++] = event;
	}
}

static void find_span(const struct pidx_index *samples, struct evidence *evidence)
{
	uint64_t first = samples->summary.first_time, last = samples->summary.last_time;

	evidence->start =
		first && first < evidence->traits.first_time ? first : evidence->traits.first_time;
	evidence->end = last > evidence->traits.last_time ? last : evidence->traits.last_time;
}

struct pidx_error *evidence_gather(const struct recording *recording, struct pidx_index *samples,
				   struct gathered *out)
{
	const struct sideband *sideband = &recording->sideband;
	struct evidence *evidence = &out->evidence;
	size_t most = sideband->changes.count;

	TRY(wait_events_choose(recording, &out->events));
	TRY(index_load(samples, INDEX_NEEDS(BLOCKS) | INDEX_NEEDS(THREADS) | INDEX_NEEDS(FRAMES) |
					INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES)));
	for (size_t i = 0; i < out->events.list.count; i++)
		if (out->events.list.at[i].is_used)
			most += (size_t)samples->tables.events[i].total.samples;
	if (most + sideband->switches.records.count >= UINT32_MAX)
		return error_new("it has too many events of the scheduler");
	TRY(vec_reserve(&evidence->events, most));
	TRY(add_samples_and_switches(recording, samples, out));
	evidence->is_system_wide =
		sideband->switches.is_cpu_wide || evidence->traits.shows_idle_task;
	add_tasks(recording, samples, evidence);
	find_span(samples, evidence);
	evidence->has_wakings = out->events.has_wakings;
	evidence->misses_cpus = out->events.misses_cpus;
	evidence->samples_miss_cpus = out->events.samples_miss_cpus;
	evidence->has_clock = out->events.has_clock;
	evidence->ends_in_loss = sideband->lost_samples > sideband->lost_records;
	return NULL;
}
