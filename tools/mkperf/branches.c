/* Branch records of a seeded walk through the instructions of a real binary. */
#include "mkperf/mkperf.h"

#include <elfutils/libdwelf.h>
#include <err.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KERNEL 0xffffffff81000000
#define OUTSIDE 0x7f0000000000 /* a library that is not there */
#define FIRST_BASE 0x550000000000

enum {
	PAGE = 4096,
	MOST_ENTRIES = 1024,
	MOST_CALLS = 64,
	MOST_TRIES = 100000,
	FIRST_PID = 1000
};

enum kind {
	PLAIN,
	CONDITIONAL,
	JUMP,
	CALL,
	RETURN,
	STOP
};

struct instruction {
	uint64_t address, target; /* the target is 0 unless it is direct */
	const struct instruction *to;
	enum kind kind;
	bool starts_function;
};

struct program {
	struct instruction *code;
	size_t count;
	const struct instruction **functions;
	size_t function_count;
	Elf *elf;
	char *path;
	uint64_t base; /* in the process in hand */
};

struct walk {
	const struct program *program;
	uint64_t random, noise;
	const struct instruction *calls[MOST_CALLS];
	size_t call_depth;
	struct writer_branch entries[MOST_ENTRIES]; /* newest first, filled from the end */
	size_t left;
};

/* x86 and AArch64, as objdump spells them. */
static enum kind kind_of(const char *mnemonic)
{
	static const struct {
		const char *pattern;
		enum kind kind;
	} kinds[] = { { "jmp*", JUMP },
		      { "b", JUMP },
		      { "br", JUMP },
		      { "j*", CONDITIONAL },
		      { "b.*", CONDITIONAL },
		      { "[ct]bz", CONDITIONAL },
		      { "[ct]bnz", CONDITIONAL },
		      { "call*", CALL },
		      { "bl", CALL },
		      { "blr", CALL },
		      { "ret*", RETURN },
		      { "hlt", STOP },
		      { "ud2", STOP },
		      { "int3", STOP },
		      { "brk", STOP } };

	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
		if (fnmatch(kinds[i].pattern, mnemonic, 0) == 0)
			return kinds[i].kind;
	return PLAIN;
}

static void read_instruction(char *text, struct instruction *out)
{
	const char *blank = " \t\n", *before = "";
	char *word = strtok_r(text, blank, &text);

	while (word && (!strcmp(word, "bnd") || !strcmp(word, "notrack") || !strcmp(word, "repz") ||
			!strcmp(word, "addr32")))
		word = strtok_r(NULL, blank, &text);
	out->kind = word ? kind_of(word) : STOP;
	for (; word && !strchr("#/<", *word); word = strtok_r(NULL, blank, &text))
		before = word;
	if (word && *word == '<')
		out->target = strtoull(before, NULL, 16);
}

static int compare_addresses(const void *first, const void *second)
{
	const struct instruction *a = first, *b = second;

	return (a->address > b->address) - (a->address < b->address);
}

static void read_listing(struct program *program, FILE *listing)
{
	struct buffer code = { 0 }, functions = { 0 };
	bool starts_function = false;
	char *line = NULL, *rest;

	for (size_t room = 0; getline(&line, &room, listing) > 0;) {
		struct instruction instruction = { strtoull(line, &rest, 16),
						   .starts_function = starts_function };

		if (line[0] == ' ' && *rest == ':') {
			read_instruction(rest + 1, &instruction);
			put_bytes(&code, &instruction, sizeof(instruction));
		}
		starts_function = strstr(rest, ">:\n") && !strstr(rest, "plt");
	}
	free(line);
	program->code = (struct instruction *)(void *)code.data;
	program->count = code.size / sizeof(*program->code);
	if (program->count)
		qsort(program->code, program->count, sizeof(*program->code), compare_addresses);
	for (struct instruction *one = program->code; one < program->code + program->count; one++) {
		one->to = bsearch(&(struct instruction){ .address = one->target }, program->code,
				  program->count, sizeof(*one), compare_addresses);
		if (one->starts_function)
			put_bytes(&functions, &one, sizeof(void *));
	}
	program->functions = (const struct instruction **)(void *)functions.data;
	program->function_count = functions.size / sizeof(void *);
	if (!program->function_count)
		errx(1, "expected the output of objdump -d --no-show-raw-insn on standard input");
}

static void put_entry(struct walk *walk, uint64_t from, uint64_t to, bool mispredicted)
{
	uint64_t chance = random_next(&walk->random);

	if (walk->left)
		walk->entries[--walk->left] = (struct writer_branch){
			from, to, mispredicted,
			.cycles = (uint16_t)(1 + from % 7 + (chance % 4 ? 0 : chance >> 60) +
					     20 * mispredicted)
		};
}

/* Hardware loses entries, repeats them, leaves them empty, and records interrupts. */
static void add_entry(struct walk *walk, uint64_t from, uint64_t to, bool mispredicted)
{
	uint64_t fault = random_below(&walk->random, 1000) < walk->noise
				 ? 1 + random_below(&walk->random, 4)
				 : 0;

	if (fault != 1)
		put_entry(walk, from, to, mispredicted);
	if (fault == 2)
		put_entry(walk, from, to, false);
	if (fault == 3)
		put_entry(walk, 0, 0, false);
	if (fault == 4) {
		put_entry(walk, to, KERNEL + 0x100, false);
		put_entry(walk, KERNEL + 0x140, KERNEL + 0x200, false);
		put_entry(walk, KERNEL + 0x220, to, false);
	}
}

static uint64_t address_of(const struct walk *walk, const struct instruction *instruction)
{
	return walk->program->base + instruction->address;
}

/* A few are hot. */
static const struct instruction *some_function(struct walk *walk)
{
	size_t count = walk->program->function_count;
	uint64_t rank = random_below(&walk->random, 1 + (count >> random_below(&walk->random, 8)));

	return walk->program->functions[random_below(&rank, count)];
}

/* Returns to the caller. Without one, the library calls a function. */
static const struct instruction *go_back(struct walk *walk, uint64_t from)
{
	const struct instruction *to;

	if (walk->call_depth) {
		to = walk->calls[--walk->call_depth] + 1;
	} else {
		add_entry(walk, from, OUTSIDE + 0x300, false);
		from = OUTSIDE + 0x320;
		to = some_function(walk);
	}
	if (to < walk->program->code + walk->program->count)
		add_entry(walk, from, address_of(walk, to), false);
	return to;
}

/* The instruction that runs next, or NULL. Indirect calls and jumps lead to the library. */
static const struct instruction *step(struct walk *walk, const struct instruction *at)
{
	uint64_t site = at->address, percent = 5 + random_below(&site, 90);

	if (at->kind == STOP || (at->kind == CALL && walk->call_depth == MOST_CALLS))
		return NULL;
	if (at->kind == PLAIN ||
	    (at->kind == CONDITIONAL && random_below(&walk->random, 100) >= percent))
		return at + 1;
	if (at->kind == RETURN)
		return go_back(walk, address_of(walk, at));
	if (at->kind == CALL)
		walk->calls[walk->call_depth++] = at;
	if (at->target && at->to) {
		add_entry(walk, address_of(walk, at), address_of(walk, at->to),
			  at->kind == CONDITIONAL &&
				  random_below(&walk->random, 200) > 100 + percent);
		return at->to;
	}
	add_entry(walk, address_of(walk, at), OUTSIDE + 0x100, false);
	add_entry(walk, OUTSIDE + 0x110, OUTSIDE + 0x200, false);
	return go_back(walk, OUTSIDE + 0x230);
}

/* Fills the entries, and returns the instruction that is next. */
static const struct instruction *take_walk(struct walk *walk, size_t depth)
{
	const struct instruction *end = walk->program->code + walk->program->count;

	for (size_t tries = 0; tries < MOST_TRIES; tries++) {
		const struct instruction *at = some_function(walk);

		walk->left = depth;
		walk->call_depth = 0;
		while (at && at < end && walk->left)
			at = step(walk, at);
		if (at && at < end)
			return at;
	}
	errx(1, "no walk through this code takes %zu branches", depth);
}

static void start_process(struct container *container, struct program *program, struct stamp stamp)
{
	struct writer_mapping mapping = { stamp, PERF_RECORD_MISC_USER, .path = program->path };
	GElf_Ehdr header;
	GElf_Phdr segment;

	gelf_getehdr(program->elf, &header);
	program->base = header.e_type == ET_DYN ? FIRST_BASE + ((uint64_t)stamp.pid << 28) : 0;
	encode_comm(&container->records, stamp, strrchr(program->path, '/') + 1, true);
	for (int i = 0; gelf_getphdr(program->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		mapping.start = program->base + segment.p_vaddr / PAGE * PAGE;
		mapping.length =
			(segment.p_vaddr % PAGE + segment.p_memsz + PAGE - 1) / PAGE * PAGE;
		mapping.offset = segment.p_offset / PAGE * PAGE;
		encode_mapping(&container->records, &mapping);
	}
	encode_mapping(&container->records,
		       &(struct writer_mapping){ stamp, PERF_RECORD_MISC_USER, OUTSIDE, PAGE,
						 .path = "/usr/lib/liboutside.so" });
}

static int open_binary(struct container *container, struct program *program, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	uint8_t padded[WRITER_BUILD_ID] = { 0 };
	const void *id;

	elf_version(EV_CURRENT);
	if (fd < 0 || !(program->path = realpath(path, NULL)))
		err(1, "%s", path);
	program->elf = elf_begin(fd, ELF_C_READ, NULL);
	if (elf_kind(program->elf) != ELF_K_ELF)
		errx(1, "%s is not an ELF file", path);
	ssize_t size = dwelf_elf_gnu_build_id(program->elf, &id);

	if (size > 0 && size <= WRITER_BUILD_ID)
		container_add_build_id(container, PERF_RECORD_MISC_USER,
				       memcpy(padded, id, (size_t)size), program->path);
	return fd;
}

/* Processes run one after another, since llvm-profgen knows only one load address at a time. */
static void take_samples(struct container *container, const struct workload *workload,
			 struct program *program, struct stamp stamp)
{
	struct walk walk = { .program = program, .noise = workload->noise };
	uint64_t random = workload->seed;

	for (uint64_t i = 0; i < workload->samples; i++) {
		uint32_t pid = FIRST_PID + (uint32_t)(i * workload->processes / workload->samples);

		if (pid != stamp.pid) {
			stamp.pid = stamp.tid = pid;
			stamp.time++;
			start_process(container, program, stamp);
		}
		stamp.time += 100000;
		stamp.cpu = (uint32_t)random_below(&random, 4);
		walk.random = workload->seed << 32 ^
			      (workload->paths ? random_below(&random, workload->paths)
					       : random_next(&random));
		uint64_t ip = address_of(&walk, take_walk(&walk, workload->depth));

		encode_sample(&container->records,
			      &(struct writer_sample){ stamp, PERF_RECORD_MISC_USER, ip, 100003,
						       .branches = walk.entries,
						       .branch_count = workload->depth });
		if (i % 1024 == 1023) /* FINISHED_ROUND */
			encode_words(&container->records, 68, 0, NULL, (struct writer_words){ 0 });
		container_flush(container);
	}
}

void make_branches(struct container *container, const struct workload *workload, FILE *listing)
{
	struct program program = { 0 };
	struct stamp stamp = { .time = 1000000000 };

	if (!workload->binary || !workload->processes || !workload->depth ||
	    workload->depth > MOST_ENTRIES)
		errx(2, "there must be a --binary, 1 or more processes, and a depth of 1 to %d",
		     MOST_ENTRIES);
	stamp.event = container_add_event(
		container, (struct writer_event){
				   "cycles", .flags = FLAG_SAMPLE_ID_ALL,
				   .sample_type = (USUAL_FIELDS & ~PERF_SAMPLE_CALLCHAIN) |
						  PERF_SAMPLE_BRANCH_STACK,
				   .branch_type = workload->branch_type ? workload->branch_type
									: PERF_SAMPLE_BRANCH_ANY });
	int fd = open_binary(container, &program, workload->binary);

	read_listing(&program, listing);
	take_samples(container, workload, &program, stamp);
	elf_end(program.elf);
	close(fd);
	free(program.path);
	free(program.code);
	free((void *)program.functions);
}
