#include "build/waits.h"

#include "build/wait_evidence.h"
#include "rows/set.h"
#include "waits/losses.h"
#include "waits/replay.h"
#include "waits/summary.h"
#include "waits/wait_rows.h"

enum {
	AHEAD = 12, /* phases, whose events lie all over memory */
	NAME_SLOTS = 256,
	BATCH_EVENTS = 1 << 16 /* phases and samples, which one thread writes in one go */
};

/* A thread under the name that it had for a while. */
struct cached_name {
	int32_t pid, tid;
	struct period valid;
	uint32_t thread;
	const char *comm;
	char unnamed[16];
};

/* What one thread writes rows with. */
struct scribe {
	const struct maker *maker;
	struct wait_rows rows;
	struct row_writer writer;
	uint64_t doubt_ns[DOUBTS];
	struct cached_name names[NAME_SLOTS];
};

struct maker {
	const struct inputs *inputs;
	struct pidx_index *samples;
	struct gathered gathered;
	struct schedule schedule;
	vec_keyed by_start;	    /* the values are lives, and the places timelines */
	vec_u32 timelines;	    /* by life */
	vec_u32 batches;	    /* the first timeline of each, and then the count */
	bool is_sampled[MOST_CPUS]; /* only if some CPUs are not */
	struct wait_rows declared;
	struct pidx_error *(*write)(struct scribe *scribe, uint32_t timeline);
	struct scribe *scribes[PARALLEL_MAX];
};

/* A part of a phase, which becomes one row. */
struct piece {
	const struct phase *phase;
	uint64_t start, end;
	enum thread_state state;
	const struct sched_event *sample; /* that has its stack, or NULL */
	uint64_t named_at;
};

bool waits_apply(const struct inputs *inputs)
{
	return recording_has_switches(&inputs->recording);
}

/* No sample has frame 0, which is unmapped. */
struct pidx_error *waits_add_blank_stack(struct resolved *resolved)
{
	struct stack_step step = stack_tree_step(&resolved->stacks, 0, 0);
	const struct stack *owner;

	return stack_tree_add(&resolved->stacks, &(struct stack_room){ 0 }, &step, 0, 1, &owner);
}

static void maker_destroy(struct maker **pointer)
{
	struct maker *maker = *pointer;

	if (!maker)
		return;
	gathered_deinit(&maker->gathered);
	schedule_deinit(&maker->schedule);
	vec_deinit(&maker->by_start);
	vec_deinit(&maker->timelines);
	vec_deinit(&maker->batches);
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		if (!maker->scribes[i])
			continue;
		wait_rows_deinit(&maker->scribes[i]->rows);
		row_writer_deinit(&maker->scribes[i]->writer);
		free(maker->scribes[i]);
	}
	free(maker);
}

/* Valid until the next call. */
static inline struct pidx_error *find_name(struct scribe *scribe, int32_t pid, int32_t tid,
					   uint64_t time, const struct cached_name **out)
{
	const struct maker *maker = scribe->maker;
	struct cached_name *name = &scribe->names[(uint32_t)tid % NAME_SLOTS];
	struct moment moment = { time, UINT64_MAX - 1 };

	*out = name;
	if (name->tid == tid && name->pid == pid && period_holds(&name->valid, moment))
		return NULL;
	*name = (struct cached_name){ pid, tid, .valid.until = { UINT64_MAX, UINT64_MAX } };
	uint32_t comm = timeline_comm(&maker->inputs->timeline, tid, moment, &name->valid);

	snprintf(name->unnamed, sizeof(name->unnamed), ":%d", tid);
	name->comm = comm == TIMELINE_UNNAMED
			     ? name->unnamed
			     : strings_at(&maker->inputs->recording.sideband.names, comm);
	return rows_thread(scribe->rows.rows, maker->samples, pid, tid, name->comm, &name->thread);
}

static struct pidx_error *describe_waker(struct scribe *scribe, const struct phase *phase,
					 struct interval *interval, struct named_thread *named)
{
	const struct maker *maker = scribe->maker;
	const struct sched_event *waking = phase->waking;
	int32_t pid = waking->pid, tid = waking->tid;
	const struct cached_name *name;

	if (phase->waker != NO_TIMELINE) {
		pid = maker->schedule.lives.at[phase->waker].pid;
		tid = maker->schedule.lives.at[phase->waker].tid;
		interval->waker = maker->timelines.at[phase->waker];
	} else if (waking->kind == SCHED_FORK) {
		pid = pid == tid ? waking->other : pid;
		tid = waking->other;
	}
	TRY(find_name(scribe, pid, tid, waking->time, &name));
	*named = (struct named_thread){ tid, name->comm };
	interval->waker_thread = name->thread;
	interval->waker_has_stack =
		waking->kind == SCHED_WAKING || waking->kind == SCHED_WAKING_NEW;
	interval->waker_stack = waking->place.stack;
	interval->waker_mapping = waking->place.mapping;
	return NULL;
}

static struct pidx_error *write_piece(struct scribe *scribe, uint32_t timeline, struct piece piece)
{
	const struct maker *maker = scribe->maker;
	const struct life *life = &maker->schedule.lives.at[maker->by_start.at[timeline].value];
	struct sample_place place = { .stack = (uint32_t)maker->samples->summary.stack_count - 1 };
	const struct cached_name *name;
	struct named_thread waker = { 0 };
	uint64_t values[WAIT_COLUMNS];
	struct source_row row;

	if (piece.end <= piece.start)
		return NULL;
	if (piece.sample)
		place = piece.sample->place;
	TRY(find_name(scribe, life->pid, life->tid,
		      piece.sample ? piece.sample->time : piece.named_at, &name));
	struct interval interval = { piece.start,
				     piece.end,
				     name->thread,
				     place.stack,
				     .mapping = place.mapping,
				     .waker = NO_TIMELINE,
				     .cpu = piece.phase->cpu,
				     .state = (uint8_t)piece.state,
				     .waker_kind = piece.phase->waker_kind,
				     .mode = place.mode,
				     .stack_end = place.end,
				     .has_stack = piece.sample };

	if (interval.waker_kind >= WAKER_THREAD)
		TRY(describe_waker(scribe, piece.phase, &interval, &waker));
	TRY(wait_row_make(&scribe->rows, &interval, waker, values, &row));
	wait_row_link(&interval, timeline, values, &row);
	row.pid = life->pid;
	row.order = timeline;
	row.aside = maker->gathered.aside.at + place.aside + 1;
	row.aside_count = (size_t)maker->gathered.aside.at[place.aside];
	scribe->doubt_ns[piece.phase->doubt] += row.period;
	return row_writer_add(&scribe->writer, &row);
}

/* It may lie across two cache lines. gcc would drop a call that only fetches. */
static inline __attribute__((always_inline)) void fetch_event(const struct sched_event *event)
{
	if (event) {
		__builtin_prefetch(&event->time);
		__builtin_prefetch(&event->state);
	}
}

/* A new thread has its parent's name until it runs, so its first wait takes the next one. */
static struct pidx_error *write_waits(struct scribe *scribe, uint32_t timeline)
{
	const struct maker *maker = scribe->maker;
	const struct life *life = &maker->schedule.lives.at[maker->by_start.at[timeline].value];
	uint64_t start = life->start;

	for (size_t i = 0; i < life->phases.count; start = life->phases.at[i++].end) {
		const struct phase *phase = &life->phases.at[i];
		bool is_new = phase->waker_kind == WAKER_FORK && i + 1 < life->phases.count;
		uint64_t woken_at = phase->woken_at && phase->woken_at < phase->end
					    ? phase->woken_at
					    : phase->end;
		struct piece piece = { phase,	     start,	  woken_at,
				       phase->state, phase->stop, is_new ? phase[1].end : start };

		if (life->phases.count - i > AHEAD) {
			fetch_event(phase[AHEAD].stop);
			fetch_event(phase[AHEAD].waking);
		}
		if (!phase_is_off_cpu(phase))
			continue;
		TRY(write_piece(scribe, timeline, piece));
		piece.start = woken_at > start ? woken_at : start;
		piece.end = phase->end;
		piece.state = STATE_WOKEN;
		TRY(write_piece(scribe, timeline, piece));
	}
	return NULL;
}

static void find_sampled_cpus(struct maker *maker)
{
	vec_each(event, &maker->gathered.evidence.events)
		if (event->kind == SCHED_SAMPLE && event->cpu >= 0)
			maker->is_sampled[event->cpu] = true;
}

/* The samples of other CPUs say nothing of what ran on one that perf record -C left out. */
static bool is_sampled_run(const struct maker *maker, const struct phase *phase)
{
	return phase->state == STATE_RUNNING && (!maker->gathered.evidence.samples_miss_cpus ||
						 phase->cpu < 0 || maker->is_sampled[phase->cpu]);
}

/* A sample stands for what its thread ran since the one before, and the last for the rest too. */
static struct pidx_error *write_runs(struct scribe *scribe, uint32_t timeline)
{
	const struct maker *maker = scribe->maker;
	const struct life *life = &maker->schedule.lives.at[maker->by_start.at[timeline].value];
	const struct sched_event *const *samples = life->samples.at;
	uint64_t start = life->start;
	size_t next = 0;

	for (size_t i = 0; i < life->phases.count; start = life->phases.at[i++].end) {
		const struct phase *phase = &life->phases.at[i];
		struct piece piece = { phase,	     start,	  phase->end,
				       phase->state, phase->stop, phase->end };

		if (phase_is_off_cpu(phase))
			continue;
		bool is_sampled = is_sampled_run(maker, phase);

		for (; is_sampled && next + 1 < life->samples.count &&
		       samples[next]->time < phase->end;
		     next++) {
			piece.sample = samples[next];
			piece.end = samples[next]->time;
			TRY(write_piece(scribe, timeline, piece));
			piece.start = piece.end > piece.start ? piece.end : piece.start;
		}
		if (is_sampled && life->samples.count)
			piece.sample = samples[next];
		piece.end = phase->end;
		TRY(write_piece(scribe, timeline, piece));
	}
	return NULL;
}

static struct pidx_error *number_timelines(struct maker *maker)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };
	size_t in_batch = BATCH_EVENTS;

	for (size_t i = 0; i < maker->schedule.lives.count; i++) {
		const struct life *life = &maker->schedule.lives.at[i];

		TRY(vec_push(&maker->timelines, NO_TIMELINE));
		if (life->phases.count)
			TRY(vec_push(&maker->by_start, (struct keyed){ life->start, i }));
	}
	TRY(sort_keyed(&maker->by_start, &spare));
	for (uint32_t i = 0; i < maker->by_start.count; i++) {
		const struct life *life = &maker->schedule.lives.at[maker->by_start.at[i].value];

		maker->timelines.at[maker->by_start.at[i].value] = i;
		if (in_batch >= BATCH_EVENTS) {
			TRY(vec_push(&maker->batches, i));
			in_batch = 0;
		}
		in_batch += life->phases.count + life->samples.count;
	}
	return vec_push(&maker->batches, (uint32_t)maker->by_start.count);
}

static struct pidx_error *write_batch(void *context, unsigned worker, size_t batch)
{
	struct maker *maker = context;
	struct scribe **scribe = &maker->scribes[worker];

	if (!*scribe) {
		if (!(*scribe = calloc(1, sizeof(**scribe))))
			return error_no_memory();
		(*scribe)->maker = maker;
		(*scribe)->rows = maker->declared;
		(*scribe)->writer.rows = maker->declared.rows;
	}
	for (uint32_t i = maker->batches.at[batch]; i < maker->batches.at[batch + 1]; i++)
		TRY(maker->write(*scribe, i));
	return row_writer_flush(&(*scribe)->writer);
}

static struct pidx_error *write_rows(struct maker *maker, struct rows *rows)
{
	const struct evidence *evidence = &maker->gathered.evidence;
	struct wait_summary summary = {
		.estimated_returns = maker->schedule.estimated_returns,
		.timelines = (uint32_t)maker->by_start.count,
		.flags = (maker->gathered.events.stops_have_stacks ? WAITS_HAVE_STACKS : 0) |
			 (evidence->has_wakings ? WAITS_HAVE_WAKINGS : 0) |
			 (evidence->has_clock ? WAITS_HAVE_SAMPLES : 0) |
			 (evidence->misses_cpus ? WAITS_MISS_CPUS : 0) |
			 (evidence->is_system_wide ? WAITS_ARE_SYSTEM_WIDE : 0)
	};

	TRY(wait_rows_declare(&maker->declared, rows, "wall"));
	maker->write = write_waits;
	TRY(parallel_for(maker->inputs->jobs, maker->batches.count - 1, write_batch, maker));
	summary.off_cpu = rows->events.at->total;
	summary.off_cpu_blocks = (uint32_t)rows->blocks.count;
	maker->write = write_runs;
	TRY(parallel_for(maker->inputs->jobs, maker->batches.count - 1, write_batch, maker));
	summary.wall_ns = rows->events.at->total.period;
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		for (size_t doubt = 0; maker->scribes[i] && doubt < DOUBTS; doubt++)
			summary.doubt_ns[doubt] += maker->scribes[i]->doubt_ns[doubt];
	return rows_put(rows, DB_META, index_key_of_name(WAIT_SUMMARY_KEY),
			(struct bytes){ (const void *)&summary, sizeof(summary) });
}

struct pidx_error *waits_make(const struct inputs *inputs, struct pidx_index *samples,
			      struct index_writer *writer, struct rows **out)
{
	SCOPED(maker_destroy) struct maker *maker = calloc(1, sizeof(*maker));

	if (!maker)
		return error_no_memory();
	const struct evidence *evidence = &maker->gathered.evidence;

	maker->inputs = inputs;
	maker->samples = samples;
	TRY(evidence_gather(&inputs->recording, samples, &maker->gathered));
	TRY(schedule_replay(&maker->gathered.evidence, inputs->jobs, &maker->schedule));
	TRY(number_timelines(maker));
	if (evidence->samples_miss_cpus)
		find_sampled_cpus(maker);
	/* Only damage gives times so far apart, and it should not cost the samples their index. */
	if (!maker->by_start.count ||
	    evidence->end - evidence->start >= UINT64_MAX / maker->by_start.count)
		return NULL;
	TRY(rows_create((struct rows_options){ .are_intervals = true,
					       .writer = writer,
					       .summed_column_plus_one = WAIT_STATE + 1,
					       .set = ROW_SET_WAITS },
			out));
	return write_rows(maker, *out);
}
