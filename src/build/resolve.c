#include "build/resolve.h"

#include "build/user_stack.h"

enum {
	TASK_SLOTS = 256,
	RELEASED_AT_ONCE = 8, /* chunks */
	MOST_FRAMES_EXPECTED = 1 << 18
};

/* A sample from within execve, whose user frames depend on what other chunks hold. */
struct postponed {
	struct record record; /* a copy */
	size_t first_increase;
	uint32_t chunk;
};

struct worker {
	struct stage *stage;
	struct frame_maker frames;
	struct task tasks[TASK_SLOTS];
	sites chain;
	struct unwinder unwinder;
	struct run run;
	uint32_t chunk; /* of the sample in hand */
	VEC(struct postponed) postponed;
	struct arena copies;
	uint64_t malformed, of_unknown_event, ends[STACK_ENDS];
};

struct stage {
	const struct recording *recording;
	const struct timeline *timeline;
	struct unwind_world *world;
	struct field_plan *fields;
	struct index_writer *writer;
	struct resolved *out;
	struct worker *workers[PARALLEL_MAX];
	/* For each exec, the complement of when its image was first sampled in user mode; 0 for
	 * never. */
	_Atomic uint64_t *first_user_sample;
	struct jobs jobs;
	bool all_chunks_seen;
	/* One for all threads, since each would fill a cache of rules with the same few chains. */
	struct unwinder *examiner;
	pthread_mutex_t examiner_lock;
};

/* Frees all but what `gather` takes. */
static void worker_shrink(struct worker *worker)
{
	for (size_t slot = 0; slot < TASK_SLOTS; slot++)
		task_deinit(&worker->tasks[slot]);
	frame_maker_deinit(&worker->frames);
	vec_deinit(&worker->chain);
	vec_deinit(&worker->postponed);
	arena_deinit(&worker->copies);
	run_shrink(&worker->run);
}

static void stage_deinit(struct stage *stage)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		struct worker *worker = stage->workers[i];

		if (!worker)
			continue;
		worker_shrink(worker);
		run_deinit(&worker->run);
		unwinder_deinit(&worker->unwinder);
		free(worker);
	}
	if (stage->examiner)
		unwinder_deinit(stage->examiner);
	free(stage->examiner);
	free((void *)stage->first_user_sample);
}

static struct pidx_error *look_up_task(struct worker *worker, const struct sample *sample,
				       struct moment moment, struct task *task)
{
	const struct timeline *timeline = worker->stage->timeline;

	task->pid = sample->pid;
	task->tid = sample->tid;
	task->valid = (struct period){ .until = { UINT64_MAX, UINT64_MAX } };
	task->user = timeline_space(timeline, task->pid, moment, &task->valid);
	task->kernel = timeline_space(timeline, TIMELINE_KERNEL, moment, &task->valid);
	task->last_sites.count = 0;
	task->arch = NULL;
	task->arch_chosen_for = 0;
	struct shared_key key = { timeline_comm(timeline, task->tid, moment, &task->valid),
				  (uint32_t)task->pid, (uint32_t)task->tid };
	return shared_set_number(&worker->stage->out->threads, key, &task->thread);
}

static inline struct pidx_error *find_task(struct worker *worker, const struct sample *sample,
					   struct moment moment, struct task **out)
{
	struct task *task = *out = &worker->tasks[(uint32_t)sample->tid % TASK_SLOTS];

	return task->tid == sample->tid && task->pid == sample->pid &&
			       period_holds(&task->valid, moment)
		       ? NULL
		       : look_up_task(worker, sample, moment, task);
}

/* Larger for earlier moments, and never 0. */
static uint64_t earliness(const struct recording *recording, struct moment moment)
{
	return ~(recording->events.untimed ? moment.offset : moment.time) | 1;
}

static void note_user_sample(struct stage *stage, const struct task *task, struct moment moment)
{
	_Atomic uint64_t *first = &stage->first_user_sample[task->user.exec];
	uint64_t now = earliness(stage->recording, moment),
		 known = atomic_load_explicit(first, memory_order_relaxed);

	while (now > known && !atomic_compare_exchange_weak(first, &known, now))
		continue;
}

/* Those seen so far. Once this is false, it stays so. */
static bool before_user_samples(const struct stage *stage, const struct task *task,
				struct moment moment)
{
	return earliness(stage->recording, moment) >
	       atomic_load_explicit(&stage->first_user_sample[task->user.exec],
				    memory_order_relaxed);
}

/* Whether the kernel was entered from code that only the image before the exec had. */
static bool came_from_old_image(const struct task *task, const sites *chain)
{
	vec_each(site, chain)
		if (site->space == SPACE_USER)
			return !timeline_mapping(task->user.mappings, site->address) &&
			       timeline_mapping(task->user.before_exec, site->address);
	return false;
}

static struct pidx_error *postpone(struct worker *worker, struct record record,
				   size_t first_increase)
{
	record.body.data = arena_copy(&worker->copies, record.body.data, record.body.size);
	if (!record.body.data)
		return error_no_memory();
	return vec_push(&worker->postponed,
			(struct postponed){ record, first_increase, worker->chunk });
}

static void use_old_image(struct task *task)
{
	task->user = (struct address_space){ .mappings = task->user.before_exec,
					     .version = ~task->user.exec };
	task->last_sites.count = 0;
	task->valid.until = task->valid.from; /* for this sample only */
}

/* A sample that reads counters gives a row for each counter that rose. */
static struct pidx_error *add_counted_rows(struct worker *worker, const struct event *event,
					   const struct sample *sample, struct row model,
					   size_t first_increase)
{
	const struct recording *recording = worker->stage->recording;
	struct row *row;

	for (size_t i = 0; i < sample_counter_count(sample, &event->attr); i++) {
		const struct event *counted = events_by_id(
			&recording->events, sample_counter(sample, &event->attr, i).id);

		if (first_increase + i >= recording->increases.count)
			return error_new("%s: it changed while it was read", recording->name);
		model.period = recording->increases.at[first_increase + i];
		if (!counted) {
			worker->of_unknown_event++;
		} else if (model.period) {
			model.event = (uint16_t)(counted - recording->events.list.at);
			TRY(run_add(&worker->run, model.pid, &row));
			*row = model;
		}
	}
	return NULL;
}

/* Only the first step counts: any later one may have failed through an earlier file's fault. */
static struct pidx_error *note_dead_end(struct stage *stage, const struct task *task,
					struct site last)
{
	const struct mapping *mapping =
		&stage->timeline->mappings.at[timeline_mapping(task->user.mappings, last.address)];
	struct shared_key key = { last.address - mapping->start + mapping->offset, mapping->binary,
				  0 };

	return last.is_return ? NULL
			      : shared_set_number(&stage->out->dead_ends, key, &(uint32_t){ 0 });
}

/* Whose addresses a branch stack holds. */
struct branch_context {
	struct frame_maker *frames;
	const struct task *task;
	bool in_guest;
};

static struct pidx_error *find_branch_end(void *pointer, uint64_t address, uint32_t *frame)
{
	const struct branch_context *context = pointer;
	struct site site = { address, SPACE_KERNEL, false };

	/* An entry does not say in which mode it ran. Zero is an address that was withheld. */
	if (!address)
		site.space = SPACE_NONE;
	else if (context->in_guest)
		site.space = address >> 63 ? SPACE_GUEST_KERNEL : SPACE_GUEST_USER;
	else if (timeline_mapping(context->task->user.mappings, address))
		site.space = SPACE_USER;
	return frames_find(context->frames, context->task, site, frame);
}

static struct pidx_error *add_branches(struct worker *worker, const struct task *task,
				       const struct sample *sample, size_t first_row)
{
	struct run *run = &worker->run;
	struct branch_context context = { &worker->frames, task,
					  sample->mode == PERF_RECORD_MISC_GUEST_KERNEL ||
						  sample->mode == PERF_RECORD_MISC_GUEST_USER };
	uint64_t version = (uint64_t)task->user.version << 32 | task->kernel.version;

	TRY(branch_rows_read(&run->branches,
			     &(struct branch_sample){ sample, context.in_guest ? 1 : version + 2,
						      find_branch_end, &context }));
	for (size_t i = first_row; i < run->rows.count; i++)
		TRY(branch_rows_add(&run->branches, i, run->rows.at[i].event));
	return NULL;
}

static struct pidx_error *flush(struct worker *worker)
{
	TRY(frames_flush(&worker->frames));
	return run_flush(&worker->run);
}

/* A sample on its way to its rows. */
struct in_hand {
	const struct record *record;
	const struct event *event;
	struct task *task;
	size_t first_increase;
	struct sample sample;
};

/* Its stack comes later. */
static inline void begin_row(struct worker *worker, const struct in_hand *hand, enum stack_end end,
			     struct row *row)
{
	const struct events *events = &worker->stage->recording->events;

	worker->ends[end]++;
	row->time = hand->sample.time;
	row->period = hand->sample.period;
	row->thread = hand->task->thread;
	/* Equal times are rare, so the chunk, which takes few bits, is enough to order them by. */
	row->order = events->untimed ? (uint32_t)(hand->record->offset / RECORD_HEADER_SIZE)
				     : worker->chunk;
	row->pid = hand->sample.pid;
	row->cpu = hand->sample.cpu;
	row->event = (uint16_t)(hand->event - events->list.at);
	row->aside_count = 0;
	row->mode = hand->sample.mode;
	row->end = (uint8_t)end;
}

static inline struct pidx_error *add_fields(struct worker *worker, const struct in_hand *hand,
					    size_t row)
{
	return worker->stage->fields->has_fields
		       ? field_rows_add(&worker->run.fields, row, worker->run.rows.at[row].event,
					&(struct field_sample){ &hand->sample, hand->event,
								hand->task->user.mappings,
								hand->task->kernel.mappings })
		       : NULL;
}

static inline struct pidx_error *add_lone_sample(struct worker *worker, const struct in_hand *hand,
						 const struct lone_frame *lone)
{
	struct row *row;

	TRY(run_add(&worker->run, hand->sample.pid, &row));
	begin_row(worker, hand, END_AS_RECORDED, row);
	row->stack = lone->stack_plus_one - 1;
	row->frame = lone->cached.frame;
	row->mapping = lone->cached.mapping;
	return add_fields(worker, hand, worker->run.rows.count - 1);
}

/* Its stack is the worker's chain. */
static inline struct pidx_error *add_sample(struct worker *worker, const struct in_hand *hand,
					    enum stack_end end)
{
	const struct attr *attr = &hand->event->attr;
	size_t first_row = worker->run.rows.count;
	struct row model, *row = &model;

	if (!(attr->sample_type & PERF_SAMPLE_READ))
		TRY(run_add(&worker->run, hand->sample.pid, &row));
	begin_row(worker, hand, end, row);
	if (attr->sample_type & PERF_SAMPLE_READ)
		TRY(add_counted_rows(worker, hand->event, &hand->sample, model,
				     hand->first_increase));
	for (size_t i = first_row; i < worker->run.rows.count; i++)
		TRY(add_fields(worker, hand, i));
	if (hand->sample.branches.count && attr_has_branches(attr) &&
	    !worker->stage->world->objects->finder->options->no_branches)
		TRY(add_branches(worker, hand->task, &hand->sample, first_row));
	return frames_add(&worker->frames, hand->task, &worker->chain, first_row);
}

static struct pidx_error *add_with_stack(struct worker *worker, const struct in_hand *hand)
{
	struct stage *stage = worker->stage;
	const struct sample *sample = &hand->sample;
	struct task *task = hand->task;
	struct machine machine;
	enum stack_end end;

	TRY(chain_flatten(stage->recording, &hand->event->attr, sample, &worker->chain, &end));
	TRY(user_stack_begin(&worker->unwinder, task, &hand->event->attr, sample, &machine,
			     &worker->chain, &end));
	if (task->user.before_exec && sample->mode != PERF_RECORD_MISC_USER &&
	    before_user_samples(
		    stage, task,
		    recording_moment(stage->recording, sample->time, hand->record->offset)) &&
	    came_from_old_image(task, &worker->chain)) {
		if (!stage->all_chunks_seen)
			return postpone(worker, *hand->record, hand->first_increase);
		use_old_image(task);
	}
	TRY(user_stack_complete(&worker->unwinder, task, sample, &machine, &worker->chain, &end));
	if (end == END_BAD_FRAME)
		TRY(note_dead_end(stage, task, worker->chain.at[worker->chain.count - 1]));
	return add_sample(worker, hand, end);
}

static inline __attribute__((always_inline)) struct pidx_error *
resolve_sample(struct worker *worker, const struct record *record, size_t *next_increase)
{
	const struct recording *recording = worker->stage->recording;
	const struct event *event = events_of_sample(&recording->events, record);
	const struct lone_frame *lone = NULL;
	struct in_hand hand;

	if (!event || !sample_decode(record, &event->attr, recording->events.swap, &hand.sample)) {
		(*(event ? &worker->malformed : &worker->of_unknown_event))++;
		return NULL;
	}
	struct moment moment = recording_moment(recording, hand.sample.time, record->offset);

	hand.record = record;
	hand.event = event;
	hand.first_increase = *next_increase;
	TRY(find_task(worker, &hand.sample, moment, &hand.task));
	if (hand.sample.mode == PERF_RECORD_MISC_USER && hand.task->user.before_exec)
		note_user_sample(worker->stage, hand.task, moment);
	if (event->attr.sample_type & PERF_SAMPLE_READ)
		*next_increase += sample_counter_count(&hand.sample, &event->attr);
	else if (chain_is_only_leaf(&event->attr))
		lone = frames_find_lone(&worker->frames, hand.task, chain_leaf(&hand.sample));
	TRY(lone ? add_lone_sample(worker, &hand, lone) : add_with_stack(worker, &hand));
	return worker->run.rows.count >= worker->run.limit ? flush(worker) : NULL;
}

static struct pidx_error *start_worker(struct stage *stage, unsigned number)
{
	struct worker *worker = stage->workers[number] = calloc(1, sizeof(*worker));

	if (!worker)
		return error_no_memory();
	table_populate(&worker->frames, sizeof(worker->frames));
	if (events_have_user_stacks(&stage->recording->events))
		table_populate(&worker->unwinder, sizeof(worker->unwinder));
	worker->run.fields.plan = stage->fields;
	TRY(run_expect(&worker->run, stage->recording->sample_records / stage->jobs.count));
	worker->run.leaves.shared = &stage->out->leaves;
	worker->stage = stage;
	worker->frames.objects = stage->world->objects;
	worker->run.writer = worker->run.branches.writer = stage->writer;
	worker->run.branches.set = &stage->out->branches;
	worker->unwinder.rules.world = stage->world;
	worker->unwinder.operations =
		stage->world->objects->finder->options->unwinder == PIDX_UNWINDER_LIBUNWIND
			? &unwind_by_libunwind
			: &unwind_by_rules;
	return frame_maker_init(&worker->frames, stage->timeline, stage->out, &worker->run);
}

static void release_chunks(const struct recording *recording, size_t first, size_t end)
{
	struct bytes joined = { 0 };

	for (size_t i = first; i < end; i++) {
		struct bytes next = recording->chunks.at[i].records;

		if (joined.size && joined.data + joined.size == next.data) {
			joined.size += next.size;
			continue;
		}
		mapped_release(joined);
		joined = next;
	}
	mapped_release(joined);
}

/*
 * Giving pages back interrupts every thread, so it is done for many chunks at once. Each is covered
 * twice: a slow thread may still be in it, and a fault in a neighbour brings back its edges.
 */
static void release_behind(const struct stage *stage, size_t item)
{
	size_t end = item > stage->jobs.count ? item - stage->jobs.count : 0,
	       twice = 2 * (size_t)RELEASED_AT_ONCE;

	if (end % RELEASED_AT_ONCE == 0)
		release_chunks(stage->recording, end > twice ? end - twice : 0, end);
}

static struct pidx_error *resolve_chunk(void *context, unsigned number, size_t item)
{
	struct stage *stage = context;
	const struct recording *recording = stage->recording;
	struct chunk rest = recording->chunks.at[item];
	struct record record;

	if (!stage->workers[number])
		TRY(start_worker(stage, number));
	struct worker *worker = stage->workers[number];

	worker->chunk = (uint32_t)item;
	if (number == 0)
		progress_report(&recording->progress, "resolving", item, recording->chunks.count);
	while (chunk_next(&rest, recording->events.swap, &record)) {
		record_prefetch_after(&record);
		if (record.type == PERF_RECORD_SAMPLE)
			TRY(resolve_sample(worker, &record, &rest.first_increase));
	}
	release_behind(stage, item);
	if (!worker->unwinder.noted.count || pthread_mutex_trylock(&stage->examiner_lock))
		return NULL;
	SCOPED(release_lock) __attribute__((unused)) pthread_mutex_t *held = &stage->examiner_lock;

	return unwinder_examine_chains(stage->examiner, &worker->unwinder);
}

static struct pidx_error *finish_worker(void *context, unsigned number, size_t item)
{
	struct worker *worker = ((struct stage *)context)->workers[item];

	(void)number;
	if (!worker)
		return NULL;
	vec_each(sample, &worker->postponed) {
		worker->chunk = sample->chunk;
		TRY(resolve_sample(worker, &sample->record, &sample->first_increase));
	}
	TRY(flush(worker));
	worker_shrink(worker);
	return NULL;
}

static struct pidx_error *gather(struct resolved *out, struct worker *worker)
{
	const struct run *run = &worker->run;

	time_span_add(&out->times, run->times);
	out->samples += run->samples;
	out->has_cpu |= run->has_cpu;
	out->malformed += worker->malformed;
	out->of_unknown_event += worker->of_unknown_event;
	for (size_t end = 0; end < STACK_ENDS; end++)
		out->ends[end] += worker->ends[end];
	TRY(vec_append(&out->frame_totals, run->leaves.others.at, run->leaves.others.count));
	TRY(unwinder_examine_chains(worker->stage->examiner, &worker->unwinder));
	return branch_rows_finish(&worker->run.branches);
}

static uint64_t expected_frames(const struct recording *recording)
{
	return recording->sample_records < MOST_FRAMES_EXPECTED ? 2 * recording->sample_records
								: MOST_FRAMES_EXPECTED;
}

/* Without callers, a stack is one frame. */
static uint64_t expected_stacks(const struct recording *recording)
{
	vec_each(event, &recording->events.list)
		if (!chain_is_only_leaf(&event->attr))
			return recording->sample_records;
	return expected_frames(recording) / 2;
}

struct pidx_error *resolve_samples(const struct recording *recording, struct unwind_world *world,
				   struct field_plan *fields, struct index_writer *writer,
				   struct jobs jobs, struct resolved *out)
{
	const struct timeline *timeline = world->timeline;
	SCOPED(stage_deinit)
	struct stage stage = { .recording = recording,
			       .timeline = timeline,
			       .world = world,
			       .fields = fields,
			       .writer = writer,
			       .jobs = jobs,
			       .out = out,
			       .examiner_lock = PTHREAD_MUTEX_INITIALIZER };

	TRY(shared_set_init(&out->frames, expected_frames(recording)));
	TRY(shared_set_init(&out->threads, 2 * timeline->names.all.count));
	TRY(shared_set_init(&out->dead_ends, 0));
	TRY(branch_set_init(&out->branches, recording));
	TRY(stack_tree_init(&out->stacks, expected_stacks(recording)));
	stage.first_user_sample =
		calloc(timeline->before_exec.count, sizeof(*stage.first_user_sample));
	stage.examiner = calloc(1, sizeof(*stage.examiner));
	if (!stage.first_user_sample || !stage.examiner)
		return error_no_memory();
	stage.examiner->rules.world = world;
	TRY(parallel_for(jobs, recording->chunks.count, resolve_chunk, &stage));
	release_chunks(recording, 0, recording->chunks.count);
	stage.all_chunks_seen = true;
	TRY(parallel_for(jobs_if(recording->chunks.count > 1, jobs), jobs.count, finish_worker,
			 &stage));
	for (unsigned i = 0; i < jobs.count; i++)
		if (stage.workers[i])
			TRY(gather(out, stage.workers[i]));
	return leaf_totals_list(&out->leaves, &out->frame_totals);
}
