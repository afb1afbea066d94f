/*
 * A seeded schedule: threads that run, sleep, wake each other, fork and exit on a few CPUs. What
 * happens does not depend on which evidence of it is written, nor on which records are lost.
 */
#include "mkperf/mkperf.h"
#include "writer/elf_image.h"

#include <elf.h>
#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
	MOST_CPUS = 64,
	FIRST_TID = 100,
	BASE = 0x10000,
	FUNCTION_SIZE = 64,
	VARIANTS = 4,
	STEP_NS = 40000,
	ROUND = 300,
	HARD_INTERRUPT = 0x08,
	FLAG_CONTEXT_SWITCH = 1 << 26,
	NO_TID = -1
};

enum state {
	GONE,
	RUNNING,
	SLEEPING,
	DISK,
	PREEMPTED,
	WOKEN
};

/* Each but the first has VARIANTS, as work0 to work3. */
enum function {
	MAIN,
	WORK,
	WAIT = WORK + VARIANTS,
	WAKE = WAIT + VARIANTS,
	FUNCTIONS = WAKE + VARIANTS
};

struct thread {
	uint32_t pid, tid, life, function, parent_pid;
	struct thread *parent;
	enum state state;
	uint64_t since;
	int waker; /* a tid, 0 for an interrupt, or NO_TID */
};

struct cpu {
	struct thread *running; /* NULL while it is idle */
	struct buffer records;
	uint64_t lost, losing_until;
};

struct world {
	struct container *container;
	const struct workload *workload;
	const struct writer_event *first, *clock, *switched, *waking, *waking_new, *counted;
	bool has_records, is_wide, is_of_one_cpu;
	uint64_t random, losses, time, switches;
	uint32_t lives;
	struct cpu cpus[MOST_CPUS];
	struct thread *threads;
	FILE *truth;
};

static bool has_word(const struct world *world, const char *word)
{
	return strstr(world->workload->evidence, word);
}

static void name_function(uint32_t function, char name[16])
{
	static const char *const kinds[] = { "work", "wait", "wake" };

	if (function == MAIN)
		snprintf(name, 16, "main");
	else
		snprintf(name, 16, "%s%u", kinds[(function - WORK) / VARIANTS],
			 (function - WORK) % VARIANTS);
}

static void change(struct world *world, struct thread *thread, enum state state, uint64_t time)
{
	static const char *const names[] = {
		"", "running", "sleeping", "disk", "preempted", "woken"
	};
	char function[16] = "-";

	if (thread->function != MAIN && thread->state != RUNNING)
		name_function(thread->function, function);
	if (world->truth && thread->state != GONE && time > thread->since)
		fprintf(world->truth, "%u %u %" PRIu64 " %" PRIu64 " %s %s %d\n", thread->tid,
			thread->life, thread->since, time, names[thread->state], function,
			thread->waker);
	if (state != WOKEN)
		thread->waker = NO_TID;
	thread->state = state;
	thread->since = time;
}

static struct stamp stamp_of(const struct world *world, const struct cpu *cpu,
			     const struct writer_event *event, uint64_t time)
{
	const struct thread *thread = cpu->running;

	return (struct stamp){ event, thread ? thread->pid : 0,
			       !thread		       ? 0
			       : thread->state == GONE ? (uint32_t)NO_TID
						       : thread->tid,
			       (uint32_t)(cpu - world->cpus), time };
}

static void report_loss(struct cpu *cpu, struct stamp stamp)
{
	if (cpu->lost)
		encode_words(
			&cpu->records, PERF_RECORD_LOST, 0, &stamp,
			(struct writer_words){ (uint64_t[]){ stamp.event->id, cpu->lost }, 2 });
	cpu->lost = 0;
}

/* NULL if the record is lost, or is one that only a system-wide recording has. */
static struct buffer *buffer_for(struct world *world, struct cpu *cpu, struct stamp stamp)
{
	if (!stamp.event || (!world->is_wide && (int32_t)stamp.tid <= 0) ||
	    (world->is_of_one_cpu && cpu != world->cpus))
		return NULL;
	if (stamp.time < cpu->losing_until) {
		cpu->lost++;
		return NULL;
	}
	report_loss(cpu, stamp);
	return &cpu->records;
}

static void write_sample(struct world *world, struct cpu *cpu, struct stamp stamp,
			 uint32_t function, struct buffer *payload)
{
	uint64_t chain[] = { PERF_CONTEXT_USER, BASE + ELF_IMAGE_TEXT + function * FUNCTION_SIZE,
			     BASE + ELF_IMAGE_TEXT + 8 };
	struct buffer *out = buffer_for(world, cpu, stamp);

	put_padding(payload, 0, 8);
	if (out)
		encode_sample(out, &(struct writer_sample){ .stamp = stamp,
							    .mode = PERF_RECORD_MISC_USER,
							    .ip = chain[1],
							    .period = stamp.event->period,
							    .chain = { chain, 3 },
							    .payload = payload->data,
							    .payload_size = payload->size });
	buffer_deinit(payload);
}

static struct buffer begin_payload(const struct world *world, const struct cpu *cpu,
				   struct stamp stamp, uint8_t flags)
{
	struct buffer payload = { .big_endian = world->container->form.big_endian };

	stamp.tid = cpu->running ? cpu->running->tid + (uint32_t)world->workload->tid_offset : 0;
	encode_common_fields(&payload, &stamp);
	patch_int(&payload, 2, flags, 1);
	return payload;
}

static void put_task(const struct world *world, struct buffer *payload, const struct thread *thread)
{
	char comm[16] = "swapper";

	if (thread)
		snprintf(comm, sizeof(comm), "t%u", thread->tid);
	put_bytes(payload, comm, sizeof(comm));
	put_int(payload, thread ? thread->tid + world->workload->tid_offset : 0, 4);
	put_int(payload, 120, 4);
}

static void write_waking(struct world *world, struct cpu *cpu, const struct writer_event *event,
			 const struct thread *woken, uint8_t flags)
{
	struct stamp stamp = stamp_of(world, cpu, event, world->time);

	if (!event)
		return;
	struct buffer payload = begin_payload(world, cpu, stamp, flags);

	put_task(world, &payload, woken);
	put_int(&payload, stamp.cpu, 4);
	write_sample(world, cpu, stamp, WAKE + stamp.tid % VARIANTS, &payload);
}

static void wake(struct world *world, struct cpu *cpu, struct thread *woken, bool by_interrupt)
{
	if (woken->state != SLEEPING && woken->state != DISK)
		return;
	write_waking(world, cpu, world->waking, woken, by_interrupt ? HARD_INTERRUPT : 0);
	woken->waker = by_interrupt ? 0 : (int)cpu->running->tid;
	change(world, woken, WOKEN, world->time);
}

static void write_switch_record(struct world *world, struct cpu *cpu, uint16_t misc, uint64_t time)
{
	struct stamp stamp = stamp_of(world, cpu, world->has_records ? world->first : NULL, time);
	struct buffer *out = buffer_for(world, cpu, stamp);

	if (out)
		encode_words(out, world->is_wide ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH,
			     misc, &stamp,
			     (struct writer_words){ &(uint64_t){ 0 }, world->is_wide });
}

static void write_switch_samples(struct world *world, struct cpu *cpu, enum state state,
				 const struct thread *next)
{
	static const uint64_t bits[] = { [GONE] = 0x10, [SLEEPING] = 1, [DISK] = 2 };
	struct stamp stamp = stamp_of(world, cpu, world->switched, world->time);
	uint32_t function = cpu->running ? cpu->running->function : MAIN;

	if (world->switched) {
		struct buffer payload = begin_payload(world, cpu, stamp, 0);

		put_task(world, &payload, cpu->running);
		put_int(&payload, state == PREEMPTED ? world->time % 2 * 0x100 : bits[state],
			world->container->form.narrow ? 4 : 8);
		put_task(world, &payload, next);
		write_sample(world, cpu, stamp, function, &payload);
	}
	stamp.event = world->counted;
	write_sample(world, cpu, stamp, function, &(struct buffer){ 0 });
}

/* As in the kernel, the samples come first. The records say when it happens, if there are any. */
static void switch_to(struct world *world, struct cpu *cpu, enum state state, struct thread *next)
{
	struct thread *previous = cpu->running;
	uint64_t delay = world->has_records ? 10 : 0;

	if (previous)
		previous->function = (state == PREEMPTED ? WORK : WAIT) +
				     (uint32_t)random_below(&world->random, VARIANTS);
	write_switch_samples(world, cpu, state, next);
	write_switch_record(world, cpu,
			    PERF_RECORD_MISC_SWITCH_OUT |
				    (state == PREEMPTED ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0),
			    world->time + delay);
	if (previous && state != GONE)
		change(world, previous, state, world->time + delay);
	cpu->running = next;
	write_switch_record(world, cpu, 0, world->time + 2 * delay);
	if (next)
		change(world, next, RUNNING, world->time + 2 * delay);
	world->switches++;
}

/* The first from a random place on that is in either state, or NULL. */
static struct thread *find_thread(struct world *world, enum state one, enum state other)
{
	uint64_t count = world->workload->threads, first = random_below(&world->random, count);

	for (uint64_t i = 0; i < count && i < 32; i++) {
		struct thread *thread = &world->threads[(first + i) % count];

		if (thread->state == one || thread->state == other)
			return thread;
	}
	return NULL;
}

static void begin_life(struct world *world, struct thread *thread, struct thread *parent,
		       enum state state)
{
	uint32_t tid = FIRST_TID + (uint32_t)(thread - world->threads);
	bool is_thread = parent && parent->pid == FIRST_TID && random_below(&world->random, 4);

	*thread = (struct thread){ .pid = is_thread ? FIRST_TID : tid,
				   .tid = tid,
				   .life = world->lives++,
				   .parent_pid = parent && !is_thread ? parent->pid : 1,
				   .parent = parent,
				   .waker = parent ? (int)parent->tid : NO_TID };
	change(world, thread, state, world->time);
}

/* A tid comes round again, but not while its last switch could still be under way. */
static void fork_thread(struct world *world, struct cpu *cpu)
{
	struct thread *child = find_thread(world, GONE, GONE), *parent = cpu->running;
	struct stamp stamp = stamp_of(world, cpu, world->first, world->time);

	if (!child || child->since + 10 * (uint64_t)STEP_NS > world->time)
		return;
	struct buffer *out = buffer_for(world, cpu, stamp);
	char comm[16];

	begin_life(world, child, parent, WOKEN);
	stamp.pid = child->pid;
	stamp.tid = child->tid;
	snprintf(comm, sizeof(comm), "t%u", child->tid);
	if (out) {
		encode_task(out, PERF_RECORD_FORK, stamp, parent->pid, parent->tid);
		encode_comm(out, stamp, comm, false);
	}
	write_waking(world, cpu, world->waking_new, child, 0);
}

/* Its own events are closed before it wakes its parent. */
static void exit_thread(struct world *world, struct cpu *cpu)
{
	struct thread *thread = cpu->running;
	struct stamp stamp = stamp_of(world, cpu, world->first, world->time);
	struct buffer *out = buffer_for(world, cpu, stamp);

	if (out)
		encode_task(out, PERF_RECORD_EXIT, stamp, thread->parent_pid, thread->parent_pid);
	/* Its last sched_switch shows that it lived a moment longer. */
	change(world, thread, GONE, world->time + (world->is_wide && world->switched));
	wake(world, cpu, thread->parent, false);
	world->time++;
	switch_to(world, cpu, GONE, find_thread(world, WOKEN, PREEMPTED));
}

static void step(struct world *world, struct cpu *cpu)
{
	uint64_t choice = random_below(&world->random, 100);
	struct thread *next = find_thread(world, WOKEN, PREEMPTED),
		      *sleeper = find_thread(world, SLEEPING, DISK);

	if (next && (!cpu->running || (choice >= 88 && choice < 95)))
		switch_to(world, cpu, PREEMPTED, next);
	else if (sleeper && (choice < 6 || (!cpu->running && choice < 20)))
		wake(world, cpu, sleeper, true);
	else if (!cpu->running)
		return;
	else if (sleeper && choice < 30)
		wake(world, cpu, sleeper, false);
	else if (choice < 60)
		write_sample(world, cpu, stamp_of(world, cpu, world->clock, world->time),
			     WORK + cpu->running->tid % VARIANTS, &(struct buffer){ 0 });
	else if (choice < 88)
		switch_to(world, cpu, choice < 83 ? SLEEPING : DISK, next);
	else if (choice < 99)
		fork_thread(world, cpu);
	else if (cpu->running->parent)
		exit_thread(world, cpu);
}

static void drain_cpus(struct world *world)
{
	for (struct cpu *cpu = world->cpus; cpu < world->cpus + world->workload->cpus; cpu++) {
		put_bytes(&world->container->records, cpu->records.data, cpu->records.size);
		cpu->records.size = 0;
	}
	encode_words(&world->container->records, 68, 0, NULL,
		     (struct writer_words){ 0 }); /* FINISHED_ROUND */
	container_flush(world->container);
}

static const struct writer_event *add_event(struct world *world, const char *word,
					    struct writer_event event)
{
	if (!has_word(world, word))
		return NULL;
	event.flags = FLAG_SAMPLE_ID_ALL | (has_word(world, "records") ? FLAG_CONTEXT_SWITCH : 0);
	event.sample_type = (USUAL_FIELDS | PERF_SAMPLE_IDENTIFIER |
			     (event.type == PERF_TYPE_TRACEPOINT ? PERF_SAMPLE_RAW : 0)) &
			    ~(has_word(world, "nocpu") ? PERF_SAMPLE_CPU : 0);
	return container_add_event(world->container, event);
}

static void add_task_fields(struct writer_format *format, const char *prefix)
{
	char name[32];

	snprintf(name, sizeof(name), "char %scomm[16]", prefix);
	format_add_field(format, name, 16, 1, true);
	snprintf(name, sizeof(name), "pid_t %spid", prefix);
	format_add_field(format, name, 4, 4, true);
	snprintf(name, sizeof(name), "int %sprio", prefix);
	format_add_field(format, name, 4, 4, true);
}

static const struct writer_event *add_tracepoint(struct world *world, const char *word,
						 const char *name)
{
	struct container *container = world->container;
	struct writer_event event = { .type = PERF_TYPE_TRACEPOINT,
				      .config = 300 + container->event_count,
				      .period = 1 };
	struct writer_format *format = &container->formats[container->event_count];
	size_t long_size = container->form.narrow ? 4 : 8;

	if (!has_word(world, word))
		return NULL;
	snprintf(event.name, sizeof(event.name), "sched:%s", name);
	if (strcmp(name, "sched_switch") == 0) {
		add_task_fields(format, "prev_");
		format_add_field(format, "long prev_state", long_size, long_size, true);
		add_task_fields(format, "next_");
		format_set_printing(
			format,
			"\"prev_pid=%d prev_state=%s ==> next_pid=%d\", REC->prev_pid, __print_flags(REC->prev_state & 0xff, \"|\", { 0x01, \"S\" }, { 0x02, \"D\" }, { 0x10, \"X\" }), REC->next_pid");
	} else {
		add_task_fields(format, "");
		format_add_field(format, "int target_cpu", 4, 4, true);
		format_set_printing(format, "\"pid=%d\", REC->pid");
	}
	return add_event(world, word, event);
}

static void add_events(struct world *world)
{
	world->clock = add_event(world, "clock",
				 (struct writer_event){ "cpu-clock", .type = PERF_TYPE_SOFTWARE,
							.period = STEP_NS });
	world->switched = add_tracepoint(world, "switch", "sched_switch");
	world->waking = add_tracepoint(world, "waking", "sched_waking");
	world->waking_new = add_tracepoint(world, "waking", "sched_wakeup_new");
	world->counted = add_event(
		world, "counted",
		(struct writer_event){ "context-switches", .type = PERF_TYPE_SOFTWARE,
				       .config = PERF_COUNT_SW_CONTEXT_SWITCHES, .period = 1 });
	world->first =
		add_event(world, "",
			  (struct writer_event){ "dummy", .type = PERF_TYPE_SOFTWARE,
						 .config = PERF_COUNT_SW_DUMMY, .period = 1 });
	world->has_records = has_word(world, "records");
	world->is_of_one_cpu = has_word(world, "cpu0");
	world->is_wide = has_word(world, "wide");
}

static void start_program(struct world *world)
{
	const struct container_form *form = &world->container->form;
	struct image_symbol symbols[FUNCTIONS];
	char names[FUNCTIONS][16], path[PATH_MAX];
	uint8_t id[WRITER_BUILD_ID];
	struct elf_image image = { form->big_endian,
				   form->narrow,
				   elf_image_machine(form->big_endian, form->narrow),
				   .text_size = (uint64_t)FUNCTIONS * FUNCTION_SIZE,
				   .build_id = id,
				   .symbols = symbols,
				   .symbol_count = FUNCTIONS };

	build_id_of("/bin/app", id);
	container_add_build_id(world->container, PERF_RECORD_MISC_USER, id, "/bin/app");
	for (uint32_t i = 0; i < FUNCTIONS; i++) {
		name_function(i, names[i]);
		symbols[i] = (struct image_symbol){ names[i], ELF_IMAGE_TEXT + i * FUNCTION_SIZE,
						    FUNCTION_SIZE, STT_FUNC, STB_GLOBAL };
	}
	if (world->workload->symfs) {
		snprintf(path, sizeof(path), "%s/bin/app", world->workload->symfs);
		elf_image_save(&image, path);
	}
	begin_life(world, world->cpus->running = world->threads, NULL, RUNNING);
	struct stamp stamp = stamp_of(world, world->cpus, world->first, world->time);

	encode_comm(&world->cpus->records, stamp, "t100", true);
	encode_mapping(&world->cpus->records,
		       &(struct writer_mapping){ .stamp = stamp,
						 .mode = PERF_RECORD_MISC_USER,
						 .start = BASE,
						 .length = ELF_IMAGE_TEXT + image.text_size,
						 .path = "/bin/app" });
}

/* The exit of a stranger marks the end, so that it is the same for all evidence. */
static void finish(struct world *world)
{
	struct stamp stamp = { world->first, 1, 1, 0, world->time += STEP_NS };

	for (; stamp.cpu < world->workload->cpus; stamp.cpu++)
		report_loss(&world->cpus[stamp.cpu], stamp);
	stamp.cpu = 0;
	encode_task(&world->cpus->records, PERF_RECORD_EXIT, stamp, 0, 0);
	drain_cpus(world);
	for (uint64_t i = 0; i < world->workload->threads; i++)
		change(world, &world->threads[i], GONE, world->time);
	for (uint64_t i = 0; i < world->workload->cpus; i++)
		buffer_deinit(&world->cpus[i].records);
	free(world->threads);
	if (world->truth && fclose(world->truth))
		err(1, "%s", world->workload->truth);
}

void make_schedule(struct container *container, const struct workload *workload)
{
	struct world world = { .container = container,
			       .workload = workload,
			       .random = workload->seed,
			       .losses = ~workload->seed,
			       .time = 1000000000 };

	if (!workload->threads || workload->threads > 1000000 || !workload->cpus ||
	    workload->cpus > MOST_CPUS)
		errx(2, "there must be 1 to 1000000 threads, and 1 to %d CPUs", MOST_CPUS);
	if (!(world.threads = calloc(workload->threads, sizeof(*world.threads))))
		err(1, "calloc");
	if (workload->truth && !(world.truth = fopen(workload->truth, "w")))
		err(1, "%s", workload->truth);
	for (size_t i = 0; i < MOST_CPUS; i++)
		world.cpus[i].records.big_endian = container->form.big_endian;
	add_events(&world);
	start_program(&world);
	for (uint64_t steps = 1; world.switches < workload->switches; steps++) {
		struct cpu *cpu = &world.cpus[random_below(&world.random, workload->cpus)];

		world.time += 100 + random_below(&world.random, STEP_NS);
		if (random_below(&world.losses, 1000) < workload->losses)
			cpu->losing_until =
				world.time + random_below(&world.losses, 30ULL * STEP_NS);
		step(&world, cpu);
		if (steps % ROUND == 0)
			drain_cpus(&world);
	}
	finish(&world);
}
