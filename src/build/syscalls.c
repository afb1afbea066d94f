#include "build/syscalls.h"

#include "base/parse.h"
#include "build/syscall_names.h"
#include "spans/span_rows.h"
#include "spans/syscall_events.h"

enum {
	RECENT_CALLS = 512
};

struct named_call {
	uint32_t table;
	int32_t call;
	uint64_t string_plus_one;
	bool can_fail;
};

/* What one thread has looked up. */
struct name_cache {
	int32_t pid;
	struct period valid; /* for which the process has that table */
	uint32_t table;
	struct named_call calls[RECENT_CALLS];
	uint32_t stack_plus_one;
	bool is_int80;			 /* that stack */
	uint64_t errors[LAST_ERRNO + 1]; /* strings plus one */
};

struct namer {
	const struct inputs *inputs;
	struct pidx_index *samples;
	bool has_int80; /* on any stack */
	struct rows *rows;
	struct syscall_events events;
	struct syscall_tables tables;
	struct name_cache *workers[PARALLEL_MAX];
};

static void namer_deinit(struct namer *namer)
{
	syscall_events_deinit(&namer->events);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		free(namer->workers[i]);
}

bool syscalls_apply(const struct inputs *inputs)
{
	vec_each(event, &inputs->recording.events.list)
		if (is_syscall_event(event->name))
			return true;
	return false;
}

static uint32_t table_at(const struct inputs *inputs, int32_t pid, struct moment moment,
			 struct period *valid)
{
	*valid = (struct period){ .until = { UINT64_MAX, UINT64_MAX } };
	return syscall_table_of(inputs->finder->arch, &inputs->timeline,
				timeline_space(&inputs->timeline, pid, moment, valid).mappings);
}

static const char *name_of(const struct namer *namer, uint32_t table, int32_t call,
			   struct text *out)
{
	if (namer->events.are_raw)
		return syscall_name(&namer->tables, table, call, out);
	struct bytes name = syscall_of_event(
		index_string(namer->samples, namer->samples->tables.events[call].name));

	return text_set(out, "%.*s", (int)name.size, name.data);
}

/* It puts back the registers of the interrupted code: its result and its number are theirs. */
static bool returns_from_signal(const char *name)
{
	return ends_with(name, "sigreturn");
}

/* An exec returns under the number that execve has for the new program. */
static bool may_change_call(const void *context, int32_t pid, const struct mark *entry)
{
	const struct namer *namer = context;
	SCOPED_TEXT text = { 0 };
	struct period valid;
	const char *name = name_of(
		namer, table_at(namer->inputs, pid, (struct moment){ entry->time, 0 }, &valid),
		entry->call, &text);

	return returns_from_signal(name) || starts_with(name, "execve");
}

static struct pidx_error *name_call(const struct namer *namer, struct named_call *call)
{
	SCOPED_TEXT text = { 0 };
	const char *name = name_of(namer, call->table, call->call, &text);

	TRY(text_check(&text));
	call->can_fail = !returns_from_signal(name);
	TRY(rows_string(namer->rows, name, &call->string_plus_one));
	call->string_plus_one++;
	return NULL;
}

static struct pidx_error *name_error(const struct namer *namer, unsigned number,
				     uint64_t *string_plus_one)
{
	SCOPED_TEXT text = { 0 };
	const char *name = errno_name(namer->inputs->finder->arch, number, &text);

	TRY(text_check(&text));
	TRY(rows_string(namer->rows, name, string_plus_one));
	++*string_plus_one;
	return NULL;
}

/* Whoever enters an x86-64 kernel with int 0x80 makes a 32-bit call. Its entry code is named so. */
static bool enters_by_int80(const struct pidx_index *index, uint32_t number)
{
	const struct index_function *function = &index->tables.functions[number];

	return index->tables.binaries[function->binary].flags & BINARY_IN_KERNEL &&
	       strcasestr(index_string(index, function->names[PIDX_DEMANGLE_NONE]), "int80");
}

static struct pidx_error *look_for_int80(struct namer *namer)
{
	TRY(index_load(namer->samples,
		       INDEX_NEEDS(FRAMES) | INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES)));
	for (uint32_t i = 0; i < index_count(namer->samples, ARRAY_FUNCTIONS); i++)
		namer->has_int80 |= enters_by_int80(namer->samples, i);
	return NULL;
}

static struct pidx_error *read_entry(struct pidx_index *index, uint32_t stack,
				     struct name_cache *cache)
{
	struct index_path path;
	uint32_t number;

	cache->stack_plus_one = stack + 1;
	cache->is_int80 = false;
	TRY(index_stack(index, stack, STACK_PATH, &number));
	TRY(index_path(index, number, &path));
	for (uint32_t depth = path.length; depth--;) {
		while (depth < path.shared)
			TRY(index_path(index, path.parent, &path));
		cache->is_int80 |= enters_by_int80(
			index, index->tables.frames[path_frame(&path, depth)].function);
	}
	return NULL;
}

static struct pidx_error *describe(void *context, unsigned worker, const struct mark *pair,
				   struct source_row *row, uint64_t *values)
{
	struct namer *namer = context;
	const struct moment moment = { row->time, 0 };

	if (!namer->workers[worker] &&
	    !(namer->workers[worker] = calloc(1, sizeof(struct name_cache))))
		return error_no_memory();
	struct name_cache *cache = namer->workers[worker];
	struct named_call *call = &cache->calls[(uint32_t)pair->call % RECENT_CALLS];
	uint64_t error = -pair->result;

	if (cache->pid != row->pid || !period_holds(&cache->valid, moment)) {
		cache->pid = row->pid;
		cache->table = table_at(namer->inputs, row->pid, moment, &cache->valid);
	}
	if (namer->has_int80 && cache->stack_plus_one != row->stack + 1)
		TRY(read_entry(namer->samples, row->stack, cache));
	uint32_t table = cache->is_int80 ? SCMP_ARCH_X86 : cache->table;

	if (!call->string_plus_one || call->table != table || call->call != pair->call) {
		*call = (struct named_call){ .table = table, .call = pair->call };
		TRY(name_call(namer, call));
	}
	values[SPAN_CALL_NAME] = call->string_plus_one - 1;
	row->has |= 1U << SPAN_CALL_NAME;
	if (!pair->has_result || !call->can_fail || !error || error > LAST_ERRNO)
		return NULL;
	if (!cache->errors[error])
		TRY(name_error(namer, (unsigned)error, &cache->errors[error]));
	values[SPAN_ERROR_NAME] = cache->errors[error] - 1;
	row->has |= 1U << SPAN_ERROR_NAME;
	return NULL;
}

static struct pidx_error *find_fields(const struct syscall_events *events,
				      struct pidx_index *samples, struct marking *marking)
{
	SCOPED_VEC(bool) marked = { 0 };

	vec_each(role, &events->roles)
		TRY(vec_push(&marked, role->kind != MARK_NONE));
	marking->roles = events->roles.at;
	if (events->are_raw)
		TRY(stored_field_find(samples, "trace.id", marked.at, &marking->call));
	return stored_field_find(samples, "trace.ret", marked.at, &marking->result);
}

/* Without the library, the calls still have their numbers. */
static struct pidx_error *load_names(struct namer *namer)
{
	struct pidx_error *missing = syscall_tables_load(&namer->tables), *error = NULL;

	if (missing)
		error = rows_note(namer->rows,
				  "system calls have no names until the index is built again: %s",
				  pidx_error_message(missing));
	pidx_error_free(missing);
	return error;
}

struct pidx_error *syscalls_make(const struct inputs *inputs, struct pidx_index *samples,
				 struct index_writer *writer, struct rows **out)
{
	SCOPED(namer_deinit) struct namer namer = { .inputs = inputs, .samples = samples };
	struct span_recipe recipe = { .event = "syscalls",
				      .rules = { .may_change_call = may_change_call,
						 .context = &namer },
				      .describe = describe,
				      .context = &namer,
				      .jobs = inputs->jobs };

	TRY(syscall_events_find(&namer.events, samples));
	TRY(find_fields(&namer.events, samples, &recipe.marking));
	if (!namer.events.roles.count || namer.events.flaw ||
	    (namer.events.are_raw && !recipe.marking.call))
		return NULL;
	TRY(rows_create((struct rows_options){ .are_intervals = true,
					       .writer = writer,
					       .set = ROW_SET_SYSCALLS },
			out));
	namer.rows = *out;
	if (namer.events.are_raw) {
		TRY(load_names(&namer));
		TRY(look_for_int80(&namer));
	}
	TRY(rows_add_field(*out, (struct row_field){ "syscall", CODING_STRING, SPAN_CALL_NAME }));
	TRY(rows_add_field(*out, (struct row_field){ "errno", CODING_STRING, SPAN_ERROR_NAME }));
	return span_rows_make(samples, &recipe, *out);
}

struct pidx_error *breaks_write(const struct recording *recording, struct index_writer *writer)
{
	static const enum break_kind kinds[] = { [INTERRUPTION_LOSS] = BREAK_LOSS,
						 [INTERRUPTION_FORK] = BREAK_FORK,
						 [INTERRUPTION_EXEC] = BREAK_EXEC };
	SCOPED_VEC(struct index_break) breaks = { 0 };
	size_t pairable = 0;

	vec_each(event, &recording->events.list)
		pairable +=
			!attr_is_dummy(&event->attr) && (event->attr.type == PERF_TYPE_TRACEPOINT ||
							 event->attr.sample_period == 1);
	if (pairable < 2)
		return NULL;
	vec_each(one, &recording->sideband.interruptions)
		TRY(vec_push(&breaks,
			     (struct index_break){ one->time, one->owner, kinds[one->kind] }));
	return index_write_array(writer, ARRAY_BREAKS, breaks.at, breaks.count);
}
