#include "build/wait_evidence.h"

#include "base/parallel.h"
#include "index/fields.h"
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

struct gatherer {
	struct pidx_index *samples;
	struct gathered *out;
	const struct stored_field *fields[FIELDS];
	struct stored_values *values[PARALLEL_MAX]; /* by field */
	atomic_uchar *stack_kinds;		    /* plus one; 0 until the stack is read */
	pthread_mutex_t lock;			    /* of all in `out` but the events themselves */
};

void gathered_deinit(struct gathered *gathered)
{
	vec_deinit(&gathered->events.list);
	evidence_deinit(&gathered->evidence);
	free(gathered->blocks);
}

static void gatherer_deinit(struct gatherer *gatherer)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		free(gatherer->values[i]);
	free((void *)gatherer->stack_kinds);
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

static struct pidx_error *read_stack(struct gatherer *gatherer, uint32_t stack)
{
	enum stack_kind kind;
	SCOPED_LOCK(&gatherer->lock);

	TRY(stack_kind_find(gatherer->samples, stack, &kind));
	gatherer->stack_kinds[stack] = (uint8_t)(kind + 1);
	return NULL;
}

/* A block of samples, and their fields. */
struct sample_block {
	const struct block *block;
	const struct stored_values *values;
};

static inline struct pidx_error *find_stack_kind(struct gatherer *gatherer,
						 struct sample_block from, size_t row,
						 enum stack_kind *out)
{
	uint32_t stack = (uint32_t)block_at(from.block, COLUMN_STACK, row);

	if (!gatherer->stack_kinds[stack])
		TRY(read_stack(gatherer, stack));
	*out = gatherer->stack_kinds[stack] - 1;
	return NULL;
}

static inline struct pidx_error *find_waker(struct gatherer *gatherer, const struct wait_event *use,
					    struct sample_block from, size_t row, uint8_t *out)
{
	uint64_t flags = from.values[FLAGS].at[row];
	bool is_idle = from.values[OWN_TID].has[row] && !from.values[OWN_TID].at[row];
	enum stack_kind kind;

	*out = WAKER_THREAD;
	if (flags & IN_HARD_INTERRUPT || is_idle) {
		*out = use->may_be_deferred ? WAKER_UNKNOWN : WAKER_INTERRUPT;
	} else if (flags & IN_SOFT_INTERRUPT) {
		TRY(find_stack_kind(gatherer, from, row, &kind));
		*out = kind == STACK_LOOPBACK ? WAKER_THREAD : WAKER_INTERRUPT;
	}
	return NULL;
}

static inline struct pidx_error *read_details(struct gatherer *gatherer,
					      const struct wait_event *use,
					      struct sample_block from, size_t row,
					      struct sched_event *event)
{
	const struct stored_values *values = from.values;
	enum stack_kind stack_kind = STACK_UNNAMED;
	uint8_t kind = use->kind;

	if (kind == SCHED_SAMPLE) {
		uint64_t period = block_at(from.block, COLUMN_PERIOD, row);

		event->period_ns = use->counts_time && period <= UINT32_MAX ? (uint32_t)period : 0;
	} else if (kind == SCHED_SWITCH && values[PREVIOUS_STATE].has[row]) {
		event->state = (uint8_t)state_of_bits(&gatherer->out->events.states,
						      values[PREVIOUS_STATE].at[row]);
		event->other = (int32_t)values[NEXT_TID].at[row];
	} else if (kind == SCHED_SWITCH) {
		kind = SCHED_STOP;
	} else if (kind == SCHED_WAKING || kind == SCHED_WAKING_NEW) {
		TRY(find_waker(gatherer, use, from, row, &event->waker_kind));
		event->other = (int32_t)values[WOKEN_TID].at[row];
	}
	if (kind >= SCHED_SWITCH)
		TRY(find_stack_kind(gatherer, from, row, &stack_kind));
	event->kind = kind & 15;
	event->stack_kind = stack_kind & 15;
	return NULL;
}

/* Lists the rows that become events, and returns their count. */
static size_t find_used(const struct wait_events *events, const struct block *block, uint16_t *out)
{
	const struct column times = block->columns[COLUMN_TIME],
			    kinds = block->columns[COLUMN_EVENT];
	size_t count = 0;

	for (size_t row = 0; row < block->rows; row++) {
		bool has_time = column_at(&times, row) - 1 < PIDX_NO_TIME - 1;

		out[count] = (uint16_t)row;
		count += events->list.at[column_at(&kinds, row)].is_used & has_time;
	}
	return count;
}

/* The room has been reserved. */
static struct sched_event *take_room(struct gatherer *gatherer, size_t count)
{
	struct evidence *evidence = &gatherer->out->evidence;
	SCOPED_LOCK(&gatherer->lock);

	evidence->events.count += count;
	return evidence->events.at + evidence->events.count - count;
}

static struct pidx_error *make_events(struct gatherer *gatherer, struct sample_block from,
				      uint32_t number, const uint16_t *rows, size_t count)
{
	const struct column times = from.block->columns[COLUMN_TIME],
			    threads = from.block->columns[COLUMN_THREAD],
			    cpus = from.block->columns[COLUMN_CPU],
			    kinds = from.block->columns[COLUMN_EVENT];
	const struct wait_event *uses = gatherer->out->events.list.at;
	struct sched_event *out = take_room(gatherer, count);
	struct event_traits traits = NO_TRAITS;

	for (size_t i = 0; i < count; i++) {
		size_t row = rows[i];
		const struct index_thread *thread =
			&gatherer->samples->tables.threads[column_at(&threads, row)];
		struct sched_event event = { .time = column_at(&times, row),
					     .pid = thread->pid,
					     .tid = thread->tid,
					     .kernel_tid = (int32_t)from.values[OWN_TID].at[row],
					     .sample = number * BLOCK_ROWS + (uint32_t)row,
					     .cpu = sound_cpu((int32_t)(column_at(&cpus, row) - 1)),
					     .state = STATE_UNKNOWN };

		TRY(read_details(gatherer, &uses[column_at(&kinds, row)], from, row, &event));
		note_traits(&traits, &event);
		out[i] = event;
	}
	add_traits(gatherer, traits);
	return NULL;
}

static struct pidx_error *read_block(struct gatherer *gatherer, unsigned worker, uint32_t number)
{
	struct pidx_index *samples = gatherer->samples;
	struct stored_values **values = &gatherer->values[worker];
	struct block *block = &gatherer->out->blocks[number];
	uint16_t rows[BLOCK_ROWS];

	if (samples->tables.blocks[number].flags & BLOCK_TOTALS)
		return NULL;
	if (!*values && !(*values = calloc(FIELDS, sizeof(**values))))
		return error_no_memory();
	TRY(index_block(samples, number, true, block));
	size_t count = find_used(&gatherer->out->events, block, rows);

	for (size_t i = 0; count && i < FIELDS; i++)
		if (gatherer->fields[i])
			TRY(stored_field_read(samples, gatherer->fields[i], number, &(*values)[i]));
	return count ? make_events(gatherer, (struct sample_block){ block, *values }, number, rows,
				   count)
		     : NULL;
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
		return read_block(gatherer, worker, (uint32_t)item);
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
	gatherer.stack_kinds = calloc(stacks, sizeof(*gatherer.stack_kinds));
	out->blocks = calloc(index_count(samples, ARRAY_BLOCKS) + 1, sizeof(*out->blocks));
	if (!gatherer.stack_kinds || !out->blocks)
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
	if (most + sideband->switches.records.count >= UINT32_MAX ||
	    index_count(samples, ARRAY_BLOCKS) > UINT32_MAX / BLOCK_ROWS)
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
	evidence->ends_in_loss = sideband->lost_samples > sideband->lost_records ||
				 shortfall_cuts_records(&recording->shortfall);
	return NULL;
}
