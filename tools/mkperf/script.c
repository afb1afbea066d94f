/* A recording from a script: a record a line, as `KIND KEY=VALUE... [: NAME]`. */
#include "mkperf/mkperf.h"
#include "writer/elf_image.h"

#include <elf.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

enum {
	MOST_FIELDS = 24,
	MOST_WORDS = 8192,
	MOST_SYMBOLS = 64
};

struct line {
	const char *kind, *name;
	char *fields[MOST_FIELDS];
	size_t field_count;
};

struct script {
	struct container *container;
	struct line line;
	uint64_t time;
	uint32_t pid;
	struct image_symbol symbols[MOST_SYMBOLS];
	size_t symbol_count;
};

/* The value of a field, "" if it has none, or NULL. Fields that nothing asks for are an error. */
static char *field(struct line *line, const char *key)
{
	for (size_t i = 0; i < line->field_count; i++) {
		char *text = line->fields[i], *end = strchrnul(text, '=');

		if ((size_t)(end - text) == strlen(key) && strncmp(text, key, strlen(key)) == 0) {
			line->fields[i] = line->fields[--line->field_count];
			return end + (*end == '=');
		}
	}
	return NULL;
}

static uint64_t number(struct line *line, const char *key, uint64_t otherwise)
{
	const char *text = field(line, key);

	return !text ? otherwise : *text ? strtoull(text, NULL, 0) : 1;
}

/* Numbers with commas between, among which K, U, GK, GU and D are context markers. */
static struct writer_words words(struct line *line, const char *key, uint64_t *storage)
{
	static const struct {
		const char *name;
		int64_t value;
	} markers[] = {
		{ "K", -128 }, { "U", -512 }, { "GK", -2176 }, { "GU", -2560 }, { "D", -640 }
	};
	char *rest = field(line, key);
	size_t count = 0;

	for (const char *word; count < MOST_WORDS && (word = strsep(&rest, ",")); count++) {
		storage[count] = strtoull(word, NULL, 0);
		for (size_t i = 0; i < sizeof(markers) / sizeof(*markers); i++)
			if (strcmp(word, markers[i].name) == 0)
				storage[count] = (uint64_t)markers[i].value;
	}
	return (struct writer_words){ storage, count };
}

/* Forty hexadecimal digits, or any other word to derive an id from. */
static const uint8_t *build_id(struct line *line, uint8_t *id)
{
	const char *text = field(line, "id");

	if (!text)
		return NULL;
	build_id_of(text, id);
	for (size_t i = 0; strlen(text) == 2 * (size_t)WRITER_BUILD_ID && i < WRITER_BUILD_ID; i++)
		id[i] = (uint8_t)strtoul((char[]){ text[2 * i], text[2 * i + 1], 0 }, NULL, 16);
	return id;
}

static void add_event(struct script *script, struct line *line)
{
	struct writer_event event = {
		.type = number(line, "type", PERF_TYPE_SOFTWARE),
		.config = number(line, "config", 0),
		.period = number(line, "period", 1),
		.sample_type = number(line, "fields", USUAL_FIELDS | PERF_SAMPLE_IDENTIFIER),
		.read_format = number(line, "read", 0),
		.flags = number(line, "flags", FLAG_SAMPLE_ID_ALL),
		.precise_ip = number(line, "precise", 0),
		.cpus = number(line, "cpus", 1),
		.clockid = number(line, "clockid", 0),
		.branch_type = number(line, "branches", 0),
		.user_registers = number(line, "registers", 0),
	};

	snprintf(event.name, sizeof(event.name), "%s", line->name);
	event.flags |= event.clockid ? FLAG_USE_CLOCKID : 0;
	container_add_event(script->container, event);
}

/* The time goes on by a microsecond, and the pid stays, unless the line gives them. */
static struct stamp stamp(struct script *script, struct line *line)
{
	if (!script->container->event_count)
		add_event(script, &(struct line){ .name = "cpu-clock" });
	script->time = number(line, "t", script->time + 1000);
	script->pid = (uint32_t)number(line, "pid", script->pid);
	return (struct stamp){ &script->container->events[number(line, "event", 0) %
							  script->container->event_count],
			       script->pid, (uint32_t)number(line, "tid", script->pid),
			       (uint32_t)number(line, "cpu", 0), script->time };
}

static uint16_t mode(struct line *line)
{
	return (uint16_t)number(line, "mode",
				field(line, "kernel") ? PERF_RECORD_MISC_KERNEL
						      : PERF_RECORD_MISC_USER);
}

static struct writer_format *last_format(const struct script *script)
{
	if (!script->container->event_count)
		errx(1, "a format needs an event before it");
	return &script->container->formats[script->container->event_count - 1];
}

static void add_field(struct script *script, struct line *line)
{
	uint64_t size = number(line, "size", 4),
		 natural = size == 2 || size == 4 || size == 8 ? size : 1;

	format_add_field(
		last_format(script), line->name, size,
		number(line, "align",
		       strchr(line->name, '[') && !strstr(line->name, "_loc ") ? 1 : natural),
		field(line, "signed"));
}

static void add_printing(struct script *script, struct line *line)
{
	format_set_printing(last_format(script), line->name);
}

/* After the common fields: SIZE:NUMBER, aligned to its size, or SIZE=TEXT, with commas between. */
static void put_raw(struct buffer *out, const struct stamp *stamp, char *values)
{
	encode_common_fields(out, stamp);
	for (char *value, *rest; (value = strsep(&values, ",")) && *value;) {
		size_t size = strtoul(value, &rest, 10);

		if (!*rest || (*rest == ':' && (!size || size > 8)))
			errx(1, "'%s' is neither SIZE:NUMBER nor SIZE=TEXT", value);
		if (*rest++ == ':') {
			put_padding(out, 0, size);
			put_int(out, strtoull(rest, NULL, 0), size);
		} else {
			put_bytes(out, rest, strnlen(rest, size));
			put_bytes(out, NULL, size - strnlen(rest, size));
		}
	}
}

/* By the number of their bit in sample_type. */
static void take_numbers(struct line *line, uint64_t *given)
{
	given[__builtin_ctz(PERF_SAMPLE_ADDR)] = number(line, "addr", 0);
	given[__builtin_ctz(PERF_SAMPLE_WEIGHT)] = given[__builtin_ctz(PERF_SAMPLE_WEIGHT_STRUCT)] =
		number(line, "weight", 0);
	given[__builtin_ctz(PERF_SAMPLE_DATA_SRC)] = number(line, "source", 0);
	given[__builtin_ctz(PERF_SAMPLE_PHYS_ADDR)] = number(line, "physical", 0);
	given[__builtin_ctz(PERF_SAMPLE_CGROUP)] = number(line, "cgroup", 0);
}

static void add_sample(struct script *script, struct line *line)
{
	uint64_t chain[MOST_WORDS], counters[MOST_WORDS], registers[MOST_WORDS], stack[MOST_WORDS],
		calls[MOST_WORDS], cycles[MOST_WORDS] = { 0 }, missed[MOST_WORDS] = { 0 },
				   given[64] = { 0 };
	struct writer_branch branches[MOST_WORDS / 2];
	struct writer_sample sample = { .stamp = stamp(script, line),
					.mode = mode(line),
					.period = number(line, "period", 1),
					.chain = words(line, "chain", chain),
					.counters = words(line, "counters", counters),
					.registers = words(line, "registers", registers),
					.given = given,
					.branches = branches };
	struct writer_words pairs = words(line, "branches", calls),
			    slots = words(line, "stack", stack);
	struct buffer payload = { .big_endian = script->container->form.big_endian };
	char *raw = field(line, "raw");

	take_numbers(line, given);
	words(line, "cycles", cycles);
	words(line, "mispredicted", missed);
	if (raw)
		put_raw(&payload, &sample.stamp, raw);
	for (; 2 * sample.branch_count + 1 < pairs.count; sample.branch_count++)
		branches[sample.branch_count] =
			(struct writer_branch){ .from = calls[2 * sample.branch_count],
						.to = calls[2 * sample.branch_count + 1],
						.mispredicted = missed[sample.branch_count] == 1,
						.unpredicted = missed[sample.branch_count] == 2,
						.cycles = (uint16_t)cycles[sample.branch_count] };
	for (size_t i = 0; i < slots.count; i++)
		put_int(&payload, stack[i], script->container->form.narrow ? 4 : 8);
	put_padding(&payload, 0, 8);
	sample.payload = payload.data;
	sample.payload_size = payload.size;
	sample.abi = !sample.registers.count	      ? PERF_SAMPLE_REGS_ABI_NONE
		     : script->container->form.narrow ? PERF_SAMPLE_REGS_ABI_32
						      : PERF_SAMPLE_REGS_ABI_64;
	for (size_t i = sample.chain.count; i--;)
		sample.ip = chain[i] < PERF_CONTEXT_MAX ? chain[i] : sample.ip;
	sample.ip = number(line, "ip", sample.ip);
	for (uint64_t left = number(line, "times", 1); left;
	     left--, script->time = sample.stamp.time++)
		encode_sample(&script->container->records, &sample);
	buffer_deinit(&payload);
}

static void add_mapping(struct script *script, struct line *line)
{
	uint8_t id[WRITER_BUILD_ID];

	encode_mapping(&script->container->records,
		       &(struct writer_mapping){ .stamp = stamp(script, line),
						 .mode = mode(line),
						 .start = number(line, "start", 0),
						 .length = number(line, "length", 0x1000),
						 .offset = number(line, "offset", 0),
						 .inode = number(line, "inode", 0),
						 .path = line->name,
						 .build_id = build_id(line, id),
						 .old_style = field(line, "old"),
						 .data = field(line, "data") });
}

static void add_task(struct script *script, struct line *line)
{
	struct stamp child = stamp(script, line);
	uint32_t parent = (uint32_t)number(line, "parent", child.pid);

	encode_task(&script->container->records,
		    line->kind[0] == 'f' ? PERF_RECORD_FORK : PERF_RECORD_EXIT, child, parent,
		    parent);
}

static void add_comm(struct script *script, struct line *line)
{
	encode_comm(&script->container->records, stamp(script, line), line->name,
		    line->kind[0] == 'e');
}

static void add_kernel_symbol(struct script *script, struct line *line)
{
	encode_kernel_symbol(&script->container->records, stamp(script, line),
			     number(line, "start", 0), (uint32_t)number(line, "length", 0),
			     line->name, field(line, "gone"));
}

static void add_cgroup(struct script *script, struct line *line)
{
	encode_cgroup(&script->container->records, stamp(script, line), number(line, "id", 0),
		      line->name);
}

static void add_build_id(struct script *script, struct line *line)
{
	uint8_t id[WRITER_BUILD_ID];

	container_add_build_id(script->container, mode(line), build_id(line, id), line->name);
}

/* Any type. `after` adds bytes that its size does not count. */
static void add_record(struct script *script, struct line *line)
{
	uint64_t storage[MOST_WORDS];
	uint32_t type = (uint32_t)number(line, "type", 0);
	struct stamp trailer = stamp(script, line);

	encode_words(&script->container->records, type, (uint16_t)number(line, "mode", 0),
		     type < 64 ? &trailer : NULL, words(line, "words", storage));
	for (uint64_t left = number(line, "after", 0); left; left--)
		put_int(&script->container->records, PERF_RECORD_SAMPLE, 1);
}

static void add_symbol(struct script *script, struct line *line)
{
	if (script->symbol_count == MOST_SYMBOLS)
		errx(1, "too many symbols");
	script->symbols[script->symbol_count++] =
		(struct image_symbol){ strdup(line->name), number(line, "at", 0),
				       number(line, "size", 0),
				       field(line, "label") ? STT_NOTYPE : STT_FUNC,
				       field(line, "weak")    ? STB_WEAK
				       : field(line, "local") ? STB_LOCAL
							      : STB_GLOBAL };
}

/* Writes the symbols so far into an ELF file. */
static void add_elf(struct script *script, struct line *line)
{
	const struct container_form *form = &script->container->form;
	uint8_t id[WRITER_BUILD_ID];

	elf_image_save(
		&(struct elf_image){
			form->big_endian, form->narrow,
			(uint16_t)number(line, "machine",
					 elf_image_machine(form->big_endian, form->narrow)),
			number(line, "base", 0), number(line, "text", 0x1000 - ELF_IMAGE_TEXT),
			build_id(line, id), script->symbols, script->symbol_count },
		line->name);
	while (script->symbol_count)
		free((void *)script->symbols[--script->symbol_count].name);
}

static void split(char *text, struct line *line)
{
	char *name = strstr(text, " : ");

	text[strcspn(text, "\n")] = '\0';
	*line = (struct line){ .name = name ? name + 3 : "" };
	if (name)
		*name = '\0';
	for (char *word; (word = strsep(&text, " \t"));) {
		if (*word && !line->kind)
			line->kind = word;
		else if (*word && line->field_count < MOST_FIELDS)
			line->fields[line->field_count++] = word;
	}
}

void make_scripted(struct container *container, FILE *input)
{
	static const struct {
		const char *kind;
		void (*add)(struct script *, struct line *);
	} kinds[] = {
		{ "event", add_event },	     { "sample", add_sample },
		{ "mmap", add_mapping },     { "fork", add_task },
		{ "exit", add_task },	     { "comm", add_comm },
		{ "exec", add_comm },	     { "ksymbol", add_kernel_symbol },
		{ "buildid", add_build_id }, { "record", add_record },
		{ "symbol", add_symbol },    { "elf", add_elf },
		{ "field", add_field },	     { "print", add_printing },
		{ "cgroup", add_cgroup },
	};
	struct script script = { .container = container, .time = 1000000000, .pid = 1 };
	char *text = NULL;
	size_t room = 0;

	for (size_t count = 1; getline(&text, &room, input) > 0; count++) {
		size_t i = 0;

		split(text, &script.line);
		if (!script.line.kind || script.line.kind[0] == '#')
			continue;
		while (i < sizeof(kinds) / sizeof(*kinds) &&
		       strcmp(kinds[i].kind, script.line.kind) != 0)
			i++;
		if (i == sizeof(kinds) / sizeof(*kinds))
			errx(1, "line %zu: no kind '%s'", count, script.line.kind);
		kinds[i].add(&script, &script.line);
		if (script.line.field_count)
			errx(1, "line %zu: no field '%s'", count, script.line.fields[0]);
	}
	stamp(&script, &(struct line){ 0 });
	free(text);
}
