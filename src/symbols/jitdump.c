#include "base/sort.h"
#include "symbols/jit.h"

#include <time.h>

enum {
	MAGIC = 0x4A695444,
	FILE_HEADER = 40,
	RECORD_HEADER = 16,
	FLAG_CPU_TIMESTAMPS = 1
};
enum {
	CODE_LOAD,
	CODE_MOVE,
	CODE_LINES,
	CODE_UNWINDING = 4
};

struct named_code {
	uint64_t key; /* the writer's number for it */
	struct jit_function function;
};

struct reader {
	struct jit_code *code;
	const struct change *announced;
	DICT(struct named_code) by_number;
	/* These records come before the load that they describe. */
	struct bytes lines, eh_frame;
	uint64_t lines_address;
	bool from_v8;
	uint16_t machine;
};

static void reader_deinit(struct reader *reader)
{
	dict_deinit(&reader->by_number);
}

/* The file's own pids may be a container's, so the mapping's is used. */
static struct pidx_error *add_load(struct reader *reader, uint64_t time, uint64_t start,
				   uint64_t size, struct jit_function function)
{
	uint64_t earliest = reader->announced->moment.time;

	TRY(vec_push(&reader->code->functions, function));
	return vec_push(&reader->code->loads,
			(struct code_load){ time > earliest ? time : earliest, start,
					    add_saturating(start, size), reader->announced->pid });
}

static struct pidx_error *read_code(struct reader *reader, uint32_t type, uint64_t time,
				    struct cursor c)
{
	cursor_take(&c, 16); /* pid, tid and the virtual address */
	uint64_t left = type == CODE_MOVE ? cursor_u64(&c) : 0;
	uint64_t start = cursor_u64(&c), size = cursor_u64(&c), number = cursor_u64(&c);
	struct named_code *known;

	if (c.overrun)
		return NULL;
	TRY(dict_get(&reader->by_number, &number, &known));
	if (type == CODE_MOVE) {
		TRY(add_load(reader, time, left, size, (struct jit_function){ 0 }));
		return add_load(reader, time, start, size, known->function);
	}
	struct cursor name = c;

	cursor_terminated(&c);
	known->function = (struct jit_function){ .swap = c.swap,
						 .from_v8 = reader->from_v8,
						 .machine = reader->machine,
						 .first_address = start,
						 .code = cursor_bytes(&c, size),
						 .eh_frame = reader->eh_frame };
	if (reader->lines_address == start)
		known->function.lines = reader->lines;
	reader->lines = reader->eh_frame = (struct bytes){ 0 };
	TRY(strings_add_bytes(&reader->code->strings, cursor_string(&name, name.left),
			      &known->function.name));
	return add_load(reader, time, start, size, known->function);
}

static struct pidx_error *read_record(struct reader *reader, uint32_t type, uint64_t time,
				      struct cursor c)
{
	if (type == CODE_LINES) {
		reader->lines_address = cursor_u64(&c);
		cursor_u64(&c); /* the count, which the record's size also gives */
		reader->lines = cursor_bytes(&c, c.left);
	} else if (type == CODE_UNWINDING) {
		uint64_t size = cursor_u64(&c), search_table_size = cursor_u64(&c);

		cursor_u64(&c); /* how much of it the process maps */
		reader->eh_frame = cursor_bytes(&c, size - search_table_size);
	}
	return type == CODE_LOAD || type == CODE_MOVE ? read_code(reader, type, time, c) : NULL;
}

/* Where the order of loads and samples is unknown, an address that had two names gets none. */
static struct pidx_error *forget_reused(struct jit_code *code, size_t first, uint64_t time)
{
	SCOPED(vec_deinit) vec_keyed order = { 0 }, spare = { 0 };

	for (size_t i = first; i < code->loads.count; i++) {
		code->loads.at[i].time = time;
		if (code->functions.at[i].name)
			TRY(vec_push(&order, (struct keyed){ code->loads.at[i].start, i }));
		else /* the place that code moved away from: it did run there */
			code->loads.at[i].end = code->loads.at[i].start;
	}
	TRY(sort_keyed(&order, &spare));
	for (size_t from = 0, to; from < order.count; from = to) {
		uint64_t end = code->loads.at[order.at[from].value].end;
		bool differ = false;

		for (to = from + 1; to < order.count && order.at[to].key < end; to++) {
			const struct code_load *load = &code->loads.at[order.at[to].value];

			differ |= code->functions.at[order.at[to].value].name !=
				  code->functions.at[order.at[from].value].name;
			end = load->end > end ? load->end : end;
		}
		for (size_t i = from; differ && i < to; i++)
			code->functions.at[order.at[i].value] = (struct jit_function){ 0 };
	}
	return NULL;
}

struct pidx_error *jitdump_parse(struct bytes file, const struct change *announced, bool timed,
				 struct jit_code *code)
{
	SCOPED(reader_deinit) struct reader reader = { .code = code, .announced = announced };
	size_t first = code->loads.count;

	if (file.size < FILE_HEADER ||
	    (load_u32(file.data, false) != MAGIC && load_u32(file.data, true) != MAGIC))
		return error_new("not a jitdump file");
	struct cursor c = cursor_over(file, load_u32(file.data, false) != MAGIC);
	uint64_t flags = load_u64(file.data + 32, c.swap);

	reader.machine = (uint16_t)load_u32(file.data + 12, c.swap);
	reader.from_v8 = load_u32(file.data + 16, c.swap) == 0xdeadbeef; /* in the padding */
	cursor_take(&c, load_u32(file.data + 8, c.swap));
	while (c.left >= RECORD_HEADER) {
		uint32_t type = cursor_u32(&c), size = cursor_u32(&c);
		uint64_t time = cursor_u64(&c);
		struct bytes body = cursor_bytes(&c, (uint64_t)size - RECORD_HEADER);

		TRY(read_record(&reader, type, time, cursor_over(body, c.swap)));
	}
	return timed && !(flags & FLAG_CPU_TIMESTAMPS)
		       ? NULL
		       : forget_reused(code, first, announced->moment.time);
}

static bool uses_monotonic_clock(const struct recording *recording)
{
	const struct attr *attr = &recording->events.list.at[0].attr;

	return !recording->events.untimed && attr_has(attr, ATTR_USE_CLOCKID) &&
	       attr->clockid == CLOCK_MONOTONIC;
}

static bool is_mapped_file(const struct recording *recording, const struct change *announced,
			   const struct jit_file *file)
{
	uint64_t inode = recording->sideband.files.at[announced->subject].key.inode;

	return inode && (uint32_t)inode == (uint32_t)file->mapped.status.st_ino;
}

/* Loads that came before the mapping have its time. */
static bool has_load_within(const struct jit_code *code, size_t first, uint64_t after, uint64_t end)
{
	for (size_t i = first; i < code->loads.count; i++)
		if (code->loads.at[i].time > after && code->loads.at[i].time <= end)
			return true;
	return false;
}

/* In a container, each run has the same pid, and writes over the file of the last. */
static const char *sign_of_other_run(const struct finder *finder, const struct jit_process *process,
				     const struct change *announced, const struct jit_file *file)
{
	if (!file->unvouched)
		return NULL;
	if (!finder->same_host && !is_mapped_file(finder->recording, announced, file))
		return "the recording is from another machine; if this is its file, give it with --symbol-path";
	return jit_file_misdated(finder, process, file, uses_monotonic_clock(finder->recording));
}

static struct pidx_error *read_file(struct finder *finder, const struct jit_process *process,
				    const char *path, const struct change *announced,
				    struct jit_code *code, struct jit_file *file)
{
	bool timed = uses_monotonic_clock(finder->recording);
	size_t first = code->loads.count;

	TRY(jit_file_open(finder, process, path, file));
	const char *sign = sign_of_other_run(finder, process, announced, file);

	if (sign) {
		jit_file_refuse(file, sign);
		return NULL;
	}
	TRY(error_in(jitdump_parse(file->mapped.bytes, announced, timed, code), "%s", path));
	if (timed && has_load_within(code, first, announced->moment.time,
				     process->ended ? process->ended : UINT64_MAX))
		file->log.trust = TRUST_VERIFIED;
	if (!timed)
		search_log_tried(
			&file->log,
			"%s: recorded without `-k mono`, so addresses that were used twice get no name",
			path);
	return NULL;
}

struct pidx_error *jitdump_find_all(struct finder *finder, const struct jit_processes *processes,
				    struct jit_code *code)
{
	const struct sideband *sideband = &finder->recording->sideband;
	SCOPED_VEC(bool) settled = { 0 };

	TRY(vec_resize(&settled, sideband->files.count));
	vec_each(change, &sideband->changes) {
		if (change->kind != CHANGE_MAP || settled.at[change->subject])
			continue;
		settled.at[change->subject] = true;
		const char *path =
			strings_at(&sideband->names, sideband->files.at[change->subject].key.name);
		if (!starts_with(path_base(path), "jit-") || !ends_with(path, ".dump"))
			continue;
		TRY(vec_push(&code->files, (struct jit_file){ .pid = change->pid }));
		struct jit_file *file = &code->files.at[code->files.count - 1];
		struct pidx_error *error =
			read_file(finder, dict_find(&processes->by_pid, &change->pid), path, change,
				  code, file);

		if (error) {
			file->log.trust = TRUST_NOT_FOUND;
			file->log.source.size = 0;
		}
		TRY(search_log_error(&file->log, error));
	}
	return NULL;
}
