#include "build/waits.h"

#include "build/wait_evidence.h"
#include "rows/set.h"
#include "waits/losses.h"
#include "waits/replay.h"
#include "waits/summary.h"
#include "waits/wait_rows.h"

enum {
	AHEAD = 24, /* phases, whose events lie all over memory */
	NAME_SLOTS = 1024,
	BATCH_EVENTS = 1 << 16 /* phases and samples, which one thread writes in one go */
};

/* A thread under one of its names. */
struct known_name {
	struct {
		int32_t pid, tid;
		uint32_t comm;
	} key;
	uint32_t thread;
	uint64_t value; /* that stands for the name in a field */
};

struct cached_name {
	struct known_name name;
	struct period valid;
};

/* What one thread writes rows with. */
struct scribe {
	const struct maker *maker;
	struct wait_rows rows;
	struct row_writer writer;
	uint64_t doubt_ns[DOUBTS];
	vec_u64 aside;
	DICT(struct known_name) known_names;
	struct cached_name names[NAME_SLOTS];
};

/* One phase of a timeline, or the end of all. */
struct position {
	uint32_t timeline;
	size_t phase;
};

struct maker {
	const struct inputs *inputs;
	struct pidx_index *samples;
	struct gathered gathered;
	struct schedule schedule;
	vec_keyed by_start;	      /* the values are lives, and the places timelines */
	vec_u32 timelines;	      /* by life */
	VEC(struct position) batches; /* where each starts, and then the end */
	bool is_sampled[MOST_CPUS];   /* only if some CPUs are not */
	struct wait_rows declared;
	struct pidx_error *(*write)(struct scribe *scribe, struct position first, size_t end);
	struct scribe *scribes[PARALLEL_MAX];
};

/* All of a row but its time and state. The parts of a phase share one. */
struct piece {
	struct source_row row;
	uint64_t values[WAIT_COLUMNS];
	enum doubt doubt;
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
		vec_deinit(&maker->scribes[i]->aside);
		dict_deinit(&maker->scribes[i]->known_names);
		free(maker->scribes[i]);
	}
	free(maker);
}

static struct pidx_error *look_up_name(struct scribe *scribe, int32_t pid, int32_t tid,
				       struct moment moment, struct cached_name *out)
{
	const struct maker *maker = scribe->maker;
	struct known_name *known;
	char unnamed[16];

	*out = (struct cached_name){ .name.key = { .pid = pid, .tid = tid },
				     .valid.until = { UINT64_MAX, UINT64_MAX } };
	out->name.key.comm = timeline_comm(&maker->inputs->timeline, tid, moment, &out->valid);
	TRY(dict_get(&scribe->known_names, &out->name.key, &known));
	if (!known->thread) {
		const char *comm = unnamed;

		snprintf(unnamed, sizeof(unnamed), ":%d", tid);
		if (known->key.comm != TIMELINE_UNNAMED)
			comm = strings_at(&maker->inputs->recording.sideband.names,
					  known->key.comm);
		TRY(rows_thread(scribe->rows.rows, maker->samples, pid, tid, comm, &known->thread));
		TRY(rows_string(scribe->rows.rows, comm, &known->value));
	}
	out->name = *known;
	return NULL;
}

/* Valid until the next call. It is cached by life where that is known, since tids are reused. */
static inline struct pidx_error *find_name(struct scribe *scribe, uint32_t life, int32_t pid,
					   int32_t tid, uint64_t time,
					   const struct known_name **out)
{
	struct cached_name *cached =
		&scribe->names[(life == NO_TIMELINE ? (uint32_t)tid : life) % NAME_SLOTS];
	struct moment moment = { time, UINT64_MAX - 1 };

	*out = &cached->name;
	return cached->name.key.tid == tid && cached->name.key.pid == pid &&
			       period_holds(&cached->valid, moment)
		       ? NULL
		       : look_up_name(scribe, pid, tid, moment, cached);
}

static inline void set_value(struct piece *piece, enum wait_column column, uint64_t value)
{
	piece->row.has |= 1U << column;
	piece->values[column] = value;
}

static inline struct pidx_error *describe_waker(struct scribe *scribe, const struct phase *phase,
						struct piece *piece)
{
	const struct maker *maker = scribe->maker;
	const struct sched_event *waking = phase->waking;
	int32_t pid = waking->pid, tid = waking->tid;
	const struct known_name *name;

	if (phase->waker != NO_TIMELINE) {
		pid = maker->schedule.lives.at[phase->waker].pid;
		tid = maker->schedule.lives.at[phase->waker].tid;
		set_value(piece, WAIT_WAKER_TIMELINE, maker->timelines.at[phase->waker]);
	} else if (waking->kind == SCHED_FORK) {
		pid = pid == tid ? waking->other : pid;
		tid = waking->other;
	}
	TRY(find_name(scribe, phase->waker, pid, tid, waking->time, &name));
	set_value(piece, WAIT_WAKER, name->value);
	set_value(piece, WAIT_WAKER_TID, (uint64_t)(int64_t)tid);
	set_value(piece, WAIT_WAKER_THREAD, name->thread);
	if (waking->kind == SCHED_WAKING || waking->kind == SCHED_WAKING_NEW) {
		const struct block *block = gathered_block(&maker->gathered, waking);
		size_t row = gathered_row(waking);

		set_value(piece, WAIT_WAKER_STACK, block_at(block, COLUMN_STACK, row));
		set_value(piece, WAIT_WAKER_MAPPING, block_at(block, COLUMN_MAPPING, row));
	}
	return NULL;
}

/* Without a sample, it has the last stack, which is one unmapped frame. */
static inline struct pidx_error *
describe_stack(struct scribe *scribe, const struct sched_event *sample, struct source_row *out)
{
	const struct maker *maker = scribe->maker;

	out->stack = (uint32_t)maker->samples->summary.stack_count - 1;
	out->mapping = out->mode = out->end = 0;
	out->aside_count = 0;
	if (!sample)
		return NULL;
	return source_row_read_stack(maker->samples, gathered_block(&maker->gathered, sample),
				     gathered_row(sample), &scribe->aside, out);
}

/* `piece` has been begun. The thread has the name that it had at the sample, or at `named_at`. */
static inline __attribute__((always_inline)) struct pidx_error *
describe(struct scribe *scribe, const struct life *life, const struct phase *phase,
	 const struct sched_event *sample, uint64_t named_at, struct piece *piece)
{
	const struct known_name *name;

	TRY(describe_stack(scribe, sample, &piece->row));
	TRY(find_name(scribe, (uint32_t)(life - scribe->maker->schedule.lives.at), life->pid,
		      life->tid, sample ? sample->time : named_at, &name));
	piece->doubt = phase->doubt;
	piece->row.thread = name->thread;
	piece->row.cpu = phase->cpu;
	piece->row.has = 1 << WAIT_STATE | 1 << WAIT_DURATION;
	set_value(piece, WAIT_FLAGS,
		  phase->waker_kind << WAIT_WAKER_KIND_SHIFT | (sample ? WAIT_HAS_STACK : 0));
	if (phase->waker_kind >= WAKER_THREAD)
		return describe_waker(scribe, phase, piece);
	if (phase->waker_kind != WAKER_NONE)
		set_value(piece, WAIT_WAKER, scribe->rows.waker_names[phase->waker_kind]);
	return NULL;
}

static const struct life *life_of(const struct maker *maker, uint32_t timeline)
{
	return &maker->schedule.lives.at[maker->by_start.at[timeline].value];
}

static uint64_t start_of_phase(const struct life *life, size_t phase)
{
	return phase ? life->phases.at[phase - 1].end : life->start;
}

static const struct life *begin_piece(const struct maker *maker, uint32_t timeline,
				      struct piece *piece)
{
	const struct life *life = life_of(maker, timeline);

	*piece = (struct piece){
		.row = { .pid = life->pid, .order = timeline, .values = piece->values },
	};
	return life;
}

static inline struct pidx_error *write_piece(struct scribe *scribe, struct piece *piece,
					     uint64_t start, uint64_t end, enum thread_state state)
{
	if (end <= start)
		return NULL;
	piece->row.time = start;
	piece->row.period = piece->values[WAIT_DURATION] = end - start;
	piece->values[WAIT_STATE] = scribe->rows.state_names[state];
	piece->values[WAIT_FLAGS] =
		(piece->values[WAIT_FLAGS] & ~((1ULL << WAIT_WAKER_KIND_SHIFT) - 1)) | state;
	scribe->doubt_ns[piece->doubt] += end - start;
	return row_writer_add(&scribe->writer, &piece->row);
}

/* A new thread has its parent's name until it runs, so its first wait takes the next one. */
static struct pidx_error *write_waits(struct scribe *scribe, struct position first, size_t end)
{
	struct piece piece;
	const struct life *life = begin_piece(scribe->maker, first.timeline, &piece);
	uint64_t start = start_of_phase(life, first.phase);

	for (size_t i = first.phase; i < end; start = life->phases.at[i++].end) {
		const struct phase *phase = &life->phases.at[i];
		bool is_new = phase->waker_kind == WAKER_FORK && i + 1 < life->phases.count;
		uint64_t woken_at = phase->woken_at && phase->woken_at < phase->end
					    ? phase->woken_at
					    : phase->end;

		if (life->phases.count - i > AHEAD) {
			__builtin_prefetch(phase[AHEAD].stop);
			__builtin_prefetch(phase[AHEAD].waking);
		}
		if (!phase_is_off_cpu(phase))
			continue;
		TRY(describe(scribe, life, phase, phase->stop, is_new ? phase[1].end : start,
			     &piece));
		TRY(write_piece(scribe, &piece, start, woken_at, phase->state));
		TRY(write_piece(scribe, &piece, woken_at > start ? woken_at : start, phase->end,
				STATE_WOKEN));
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
static struct pidx_error *write_runs(struct scribe *scribe, struct position first, size_t end)
{
	const struct maker *maker = scribe->maker;
	struct piece piece;
	const struct life *life = begin_piece(maker, first.timeline, &piece);
	const struct sched_event *const *samples = life->samples.at;
	uint64_t start = start_of_phase(life, first.phase);
	size_t next = life->samples.count ? COUNT_BEFORE(samples, life->samples.count - 1, sample,
							 (*sample)->time < start)
					  : 0;

	for (size_t i = first.phase; i < end; start = life->phases.at[i++].end) {
		const struct phase *phase = &life->phases.at[i];

		if (phase_is_off_cpu(phase))
			continue;
		bool is_sampled = is_sampled_run(maker, phase) && life->samples.count;

		for (; is_sampled && next + 1 < life->samples.count &&
		       samples[next]->time < phase->end;
		     next++) {
			TRY(describe(scribe, life, phase, samples[next], 0, &piece));
			TRY(write_piece(scribe, &piece, start, samples[next]->time, phase->state));
			start = samples[next]->time > start ? samples[next]->time : start;
		}
		TRY(describe(scribe, life, phase, is_sampled ? samples[next] : phase->stop,
			     phase->end, &piece));
		TRY(write_piece(scribe, &piece, start, phase->end, phase->state));
	}
	return NULL;
}

static struct pidx_error *number_timelines(struct maker *maker)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };

	for (size_t i = 0; i < maker->schedule.lives.count; i++) {
		const struct life *life = &maker->schedule.lives.at[i];

		TRY(vec_push(&maker->timelines, NO_TIMELINE));
		if (life->phases.count)
			TRY(vec_push(&maker->by_start, (struct keyed){ life->start, i }));
	}
	TRY(sort_keyed(&maker->by_start, &spare));
	for (uint32_t i = 0; i < maker->by_start.count; i++)
		maker->timelines.at[maker->by_start.at[i].value] = i;
	return NULL;
}

static struct pidx_error *cut_batches(struct maker *maker)
{
	size_t room = 0;

	for (uint32_t timeline = 0; timeline < maker->by_start.count; timeline++) {
		const struct life *life = life_of(maker, timeline);

		for (size_t phase = 0, taken; phase < life->phases.count; phase += taken) {
			if (!room) {
				TRY(vec_push(&maker->batches,
					     (struct position){ timeline, phase }));
				room = BATCH_EVENTS;
			}
			taken = life->phases.count - phase < room ? life->phases.count - phase
								  : room;
			room -= taken;
		}
		room -= life->samples.count < room ? life->samples.count : room;
	}
	return vec_push(&maker->batches, (struct position){ (uint32_t)maker->by_start.count, 0 });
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
	struct position at = maker->batches.at[batch], end = maker->batches.at[batch + 1];

	for (; at.timeline < end.timeline; at = (struct position){ at.timeline + 1, 0 })
		TRY(maker->write(*scribe, at, life_of(maker, at.timeline)->phases.count));
	if (end.phase)
		TRY(maker->write(*scribe, at, end.phase));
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
	TRY(cut_batches(maker));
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
