/*
 * A seeded workload: processes that come and go, each with two threads that wander through a call
 * graph. Its records are out of time order, as the buffers of several CPUs leave them. What it
 * does never depends on the form of the file.
 */
#include "mkperf/mkperf.h"
#include "writer/elf_image.h"

#include <elf.h>
#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

enum {
	BINARIES = 3,
	CPUS = 4,
	ALIVE = 4,
	THREADS = 2,
	MOST_DEPTH = 4000,
	FUNCTION_SIZE = 64,
	CALLEES = 3,
	ROUND = 500
};

static const char *const paths[BINARIES] = { "/bin/app", "/lib/liba.so", "/lib/libb.so" };
static const struct writer_event named_events[] = { { .name = "cpu-clock" },
						    { .name = "task-clock" },
						    { .name = "page-faults" },
						    { .name = "context-switches" } };

struct thread {
	uint32_t functions[MOST_DEPTH]; /* root first; function N is in binary N % BINARIES */
	size_t depth;
};

struct process {
	uint32_t pid, program;
	uint64_t bases[BINARIES];
	struct thread threads[THREADS];
};

struct world {
	struct container *container;
	const struct workload *workload;
	uint64_t random, time, born;
	struct buffer cpus[CPUS];
	struct process alive[ALIVE];
	FILE *truth;
};

static uint64_t offset_of(uint32_t function)
{
	return ELF_IMAGE_TEXT + (uint64_t)(function / BINARIES) * FUNCTION_SIZE;
}

static uint64_t text_size(const struct workload *workload)
{
	return (workload->functions / BINARIES + 1) * FUNCTION_SIZE;
}

static void save_binary(const struct world *world, uint32_t binary, const uint8_t *id)
{
	const struct container_form *form = &world->container->form;
	size_t most = world->workload->functions / BINARIES + 1;
	struct image_symbol *symbols = calloc(most, sizeof(*symbols));
	char(*names)[16] = calloc(most, sizeof(*names)), path[PATH_MAX];
	struct elf_image image = { form->big_endian,
				   form->narrow,
				   elf_image_machine(form->big_endian, form->narrow),
				   .text_size = text_size(world->workload),
				   .build_id = id,
				   .symbols = symbols };

	if (!symbols || !names)
		err(1, "calloc");
	for (uint32_t function = binary; function < world->workload->functions;
	     function += BINARIES) {
		size_t i = image.symbol_count++;

		snprintf(names[i], sizeof(*names), "f%u", function);
		symbols[i] = (struct image_symbol){ names[i], offset_of(function), FUNCTION_SIZE,
						    STT_FUNC, STB_GLOBAL };
	}
	snprintf(path, sizeof(path), "%s%s", world->workload->symfs, paths[binary]);
	elf_image_save(&image, path);
	free(symbols);
	free(names);
}

static struct stamp next_stamp(struct world *world, uint32_t pid, uint32_t thread)
{
	world->time += 1 + random_below(&world->random, 200000);
	uint32_t cpu = (uint32_t)random_below(&world->random, CPUS);

	return (struct stamp){ world->container->events, pid, pid + thread, cpu, world->time };
}

static void start_process(struct world *world, struct process *process)
{
	struct stamp stamp = next_stamp(world, process->pid, 0);
	char name[16];

	if (process->pid)
		encode_task(&world->cpus[stamp.cpu], PERF_RECORD_EXIT, stamp, 1, 1);
	/* The pids come round again, each in the place where it was before. */
	process->pid =
		(uint32_t)(1000 + THREADS * (world->born++ %
					     (ALIVE * (world->workload->processes / 6 + 1))));
	process->program = (uint32_t)random_below(&world->random, 5);
	stamp = next_stamp(world, process->pid, 0);
	encode_task(&world->cpus[stamp.cpu], PERF_RECORD_FORK, stamp, 1, 1);
	snprintf(name, sizeof(name), "app%u", process->program);
	stamp = next_stamp(world, process->pid, 0);
	encode_comm(&world->cpus[stamp.cpu], stamp, name, true);
	for (uint32_t i = 0; i < BINARIES; i++) {
		process->bases[i] =
			0x20000000ULL * (i + 1) + 0x1000 * random_below(&world->random, 0x1000);
		stamp = next_stamp(world, process->pid, 0);
		encode_mapping(&world->cpus[stamp.cpu],
			       &(struct writer_mapping){ .stamp = stamp,
							 .mode = PERF_RECORD_MISC_USER,
							 .start = process->bases[i],
							 .length = ELF_IMAGE_TEXT +
								   text_size(world->workload),
							 .path = paths[i],
							 .old_style = i == 1 });
	}
	stamp = next_stamp(world, process->pid, 1);
	encode_task(&world->cpus[stamp.cpu], PERF_RECORD_FORK, stamp, process->pid, process->pid);
	process->threads[0].depth = process->threads[1].depth = 0;
}

/* Returns from some calls and makes others. A function's first callee is often itself. */
static void wander(struct world *world, struct thread *thread)
{
	const struct workload *workload = world->workload;
	size_t depth = workload->depth / 2 + 1 +
		       random_below(&world->random, workload->depth - workload->depth / 2);
	size_t returns = 1 + (size_t)__builtin_ctzll(random_next(&world->random) | 1 << 20) *
				     (1 + workload->depth / 16);

	thread->depth = thread->depth > returns ? thread->depth - returns : 0;
	for (thread->depth = thread->depth < depth ? thread->depth : depth; thread->depth < depth;
	     thread->depth++) {
		uint32_t caller = thread->depth ? thread->functions[thread->depth - 1] : 0;
		uint64_t call =
			(uint64_t)__builtin_ctzll(random_next(&world->random) | 1 << (CALLEES - 1));
		uint64_t edge = workload->seed << 32 ^ (caller * CALLEES + call);

		thread->functions[thread->depth] =
			call == 1 && caller % 4 == 0
				? caller
				: (uint32_t)random_below(&edge, workload->functions);
	}
}

static void tell_truth(const struct world *world, const struct process *process,
		       const struct thread *thread, const struct writer_sample *sample)
{
	const struct stamp *stamp = &sample->stamp;
	size_t first = stamp->event->sample_type & PERF_SAMPLE_CALLCHAIN ? 0 : thread->depth - 1;

	fprintf(world->truth, "%s %u %u %u %" PRIu64 " %" PRIu64 " app%u", stamp->event->name,
		stamp->pid, stamp->tid, stamp->cpu, stamp->time, sample->period, process->program);
	for (size_t i = first; i < thread->depth; i++)
		fprintf(world->truth, ";f%u", thread->functions[i]);
	fputc('\n', world->truth);
}

static void take_sample(struct world *world, struct process *process)
{
	uint32_t which = (uint32_t)random_below(&world->random, THREADS);
	struct thread *thread = &process->threads[which];
	uint64_t chain[MOST_DEPTH + 1] = { PERF_CONTEXT_USER };
	struct writer_sample sample = { .stamp = next_stamp(world, process->pid, which),
					.mode = PERF_RECORD_MISC_USER };

	sample.stamp.event += random_below(&world->random, world->container->event_count);
	sample.period = 1000 + random_below(&world->random, 1000);
	wander(world, thread);
	for (size_t i = 0; i < thread->depth; i++) {
		uint32_t function = thread->functions[i];
		/* A call may be a function's last instruction: then it returns to the next
		 * function. */
		uint64_t within = i + 1 < thread->depth
					  ? FUNCTION_SIZE - 8 * (thread->functions[i + 1] % 4)
					  : 4 * random_below(&world->random, 4);

		chain[thread->depth - i] =
			process->bases[function % BINARIES] + offset_of(function) + within;
	}
	sample.ip = chain[1];
	sample.chain = (struct writer_words){ chain, thread->depth + 1 };
	encode_sample(&world->cpus[sample.stamp.cpu], &sample);
	if (world->truth)
		tell_truth(world, process, thread, &sample);
}

static void drain_cpus(struct world *world)
{
	for (struct buffer *cpu = world->cpus; cpu < world->cpus + CPUS; cpu++) {
		put_bytes(&world->container->records, cpu->data, cpu->size);
		buffer_deinit(cpu);
	}
	encode_words(&world->container->records, 68, 0, NULL,
		     (struct writer_words){ 0 }); /* FINISHED_ROUND */
	container_flush(world->container);
}

/* Every second event has no call chain, so the layouts differ. */
static void set_up(struct world *world)
{
	const struct workload *workload = world->workload;
	uint8_t id[WRITER_BUILD_ID];

	for (uint64_t i = 0; i < workload->events; i++) {
		struct writer_event event = named_events[i];

		event.type = PERF_TYPE_SOFTWARE;
		event.config = i;
		event.flags = FLAG_SAMPLE_ID_ALL;
		event.sample_type =
			(USUAL_FIELDS ^ (i % 2 ? PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_ADDR : 0)) |
			(workload->events > 1 ? PERF_SAMPLE_IDENTIFIER : 0);
		container_add_event(world->container, event);
	}
	for (uint32_t i = 0; i < BINARIES; i++) {
		build_id_of(paths[i], id);
		container_add_build_id(world->container, PERF_RECORD_MISC_USER, id, paths[i]);
		if (workload->symfs)
			save_binary(world, i, id);
	}
	for (size_t i = 0; i < CPUS; i++)
		world->cpus[i].big_endian = world->container->form.big_endian;
	if (workload->truth && !(world->truth = fopen(workload->truth, "w")))
		err(1, "%s", workload->truth);
}

void make_random(struct container *container, const struct workload *workload)
{
	struct world world = { .container = container,
			       .workload = workload,
			       .random = workload->seed,
			       .time = 1000000000 };
	uint64_t alive = workload->processes < ALIVE ? workload->processes : ALIVE;

	if (!alive || !workload->functions || workload->functions > 10000000 || !workload->depth ||
	    workload->depth > MOST_DEPTH || !workload->events || workload->events > 4)
		errx(2,
		     "there must be 1 or more processes, 1 to 10000000 functions, a depth of 1 to %d, and 1 to 4 events",
		     MOST_DEPTH);
	set_up(&world);
	for (uint64_t i = 0; i < workload->samples; i++) {
		while (world.born < alive ||
		       world.born * workload->samples < i * workload->processes)
			start_process(&world, &world.alive[world.born % alive]);
		take_sample(&world, &world.alive[random_below(&world.random, alive)]);
		if (i % ROUND == ROUND - 1)
			drain_cpus(&world);
	}
	drain_cpus(&world);
	if (world.truth && fclose(world.truth))
		err(1, "%s", workload->truth);
}
