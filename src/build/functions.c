/* From the symbols of frames to functions, whose names are readable and tell them apart. */
#include "build/tables.h"
#include "symbols/demangle.h"

#include <pidx/query.h>

enum {
	BATCH = 256
};

/* Copies of one build under one name are one binary, and so are all that have no symbols. */
struct twin {
	struct {
		uint32_t name;
		struct build_id build_id;
	} key;
	uint32_t binary;
};

struct function_number {
	struct {
		uint64_t address;
		uint32_t binary, symbol;
	} key;
};

struct readable {
	const char *brief, *full;
};

/* The functions of a binary that share a short name. */
struct namesakes {
	struct {
		uint32_t binary, name;
	} key;
	uint32_t count, first;
	bool overloaded;
};

struct maker {
	struct build *build;
	DICT(struct twin) twins;
	DICT(struct function_number) numbers;
	VEC(struct readable) readable;
	DICT(struct namesakes) namesakes;
	struct arena arenas[PARALLEL_MAX];
};

static void maker_deinit(struct maker *maker)
{
	dict_deinit(&maker->twins);
	dict_deinit(&maker->numbers);
	dict_deinit(&maker->namesakes);
	vec_deinit(&maker->readable);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		arena_deinit(&maker->arenas[i]);
}

static struct pidx_error *first_twin(struct maker *maker, uint32_t binary, struct build_id id,
				     uint32_t *first)
{
	struct twin wanted = { .key.build_id = id }, *twin;
	size_t known = maker->twins.count;

	TRY(strings_add(&maker->build->strings,
			maker->build->timeline.binaries.list.at[binary].name, &wanted.key.name));
	TRY(dict_get(&maker->twins, &wanted.key, &twin));
	if (maker->twins.count > known)
		twin->binary = binary;
	*first = twin->binary;
	return NULL;
}

static struct pidx_error *list_aliases(struct build *build, const struct symtab *symtab,
				       const struct symbol *symbol, uint32_t *aliases)
{
	SCOPED_TEXT list = { 0 }, name = { 0 };

	for (uint32_t i = 1; i <= symbol->alias_count; i++) {
		const char *alias = symtab_name(symtab, symbol + i);
		bool repeated = false;

		/* .symtab and .dynsym both list it. Long lists of folded functions go unchecked. */
		for (uint32_t earlier = 1; earlier < i && earlier < 64; earlier++)
			repeated |= strcmp(alias, symtab_name(symtab, symbol + earlier)) == 0;
		if (!repeated)
			text_printf(&list, "%s\n",
				    demangle(alias, DEMANGLE_FULL, &name) ? text_string(&name)
									  : alias);
	}
	TRY(text_check(&list));
	return strings_add(&build->strings, text_string(&list), aliases);
}

static struct pidx_error *number_function(struct maker *maker, uint32_t binary, uint32_t owner,
					  const struct frame_facts *facts, uint32_t *number)
{
	struct build *build = maker->build;
	struct function_number wanted = { .key.binary = owner }, *entry;

	/* A JIT compiler makes one function again and again, at other addresses. */
	if (facts->entry && build->timeline.binaries.list.at[binary].kind != BINARY_ANONYMOUS)
		wanted.key.address = facts->entry->start;
	TRY(strings_add(&build->strings, facts->symbol ? facts->symbol : "[unknown]",
			&wanted.key.symbol));
	TRY(dict_get(&maker->numbers, &wanted.key, &entry));
	*number = (uint32_t)(entry - maker->numbers.at);
	if (*number < build->functions.count)
		return NULL;

	uint32_t symbol = wanted.key.symbol;
	struct index_function function = {
		wanted.key.address, owner, { symbol, symbol, symbol }, 0, !facts->symbol
	};
	if (facts->entry && facts->entry->alias_count)
		TRY(list_aliases(build, &build->objects.list.at[binary].object.symtab, facts->entry,
				 &function.aliases));
	return vec_push(&build->functions, function);
}

static struct pidx_error *number_functions(struct maker *maker, uint32_t binary)
{
	struct build *build = maker->build;
	struct build_id id = build->objects.list.at[binary].object.build_id;
	uint32_t first = build->first_frames.at[binary], end = build->first_frames.at[binary + 1];
	uint32_t named_owner = binary, unnamed_owner;

	if (first == end)
		return NULL;
	TRY(first_twin(maker, binary, (struct build_id){ 0 }, &unnamed_owner));
	if (id.size)
		TRY(first_twin(maker, binary, id, &named_owner));
	for (uint32_t i = first; i < end; i++) {
		const struct frame_facts *facts = &build->frame_facts.at[i];
		struct index_frame *frame = &build->frames.at[i];

		if (i > first && facts->symbol == facts[-1].symbol &&
		    facts->entry == facts[-1].entry)
			frame->function = frame[-1].function;
		else
			TRY(number_function(maker, binary,
					    facts->symbol ? named_owner : unnamed_owner, facts,
					    &frame->function));
	}
	return NULL;
}

static struct pidx_error *demangle_batch(void *context, unsigned worker, size_t batch)
{
	struct maker *maker = context;
	const struct build *build = maker->build;
	SCOPED_TEXT brief = { 0 }, full = { 0 };

	for (size_t i = batch * BATCH; i < (batch + 1) * BATCH && i < build->functions.count; i++) {
		const char *symbol = strings_at(&build->strings,
						build->functions.at[i].names[PIDX_DEMANGLE_NONE]);
		struct readable *readable = &maker->readable.at[i];

		if (!demangle(symbol, DEMANGLE_SHORT, &brief))
			continue;
		struct text *longer = demangle(symbol, DEMANGLE_FULL, &full) ? &full : &brief;
		readable->brief = arena_copy(&maker->arenas[worker], brief.bytes, brief.size);
		readable->full = arena_copy(&maker->arenas[worker], longer->bytes, longer->size);
		if (!readable->brief || !readable->full || brief.failed || full.failed)
			return error_no_memory();
	}
	return NULL;
}

/* The compiler's copies and parts of a function end in " [clone .cold]" and the like. */
static const char *clone_suffix(const char *full_name)
{
	const char *suffix = strstr(full_name, " [clone ");

	return suffix ? suffix : strchr(full_name, '\0');
}

static bool same_signature(const char *a, const char *b)
{
	size_t length = (size_t)(clone_suffix(a) - a);

	return (size_t)(clone_suffix(b) - b) == length && memcmp(a, b, length) == 0;
}

static struct pidx_error *find_namesakes(struct maker *maker, const struct index_function *function,
					 struct namesakes **out)
{
	struct namesakes wanted = { .key = { function->binary,
					     function->names[PIDX_DEMANGLE_SHORT] } };

	return dict_get(&maker->namesakes, &wanted.key, out);
}

static struct pidx_error *store_readable_names(struct maker *maker)
{
	struct build *build = maker->build;
	struct namesakes *group;

	for (uint32_t i = 0; i < build->functions.count; i++) {
		const struct readable *readable = &maker->readable.at[i];
		struct index_function *function = &build->functions.at[i];

		if (!readable->brief)
			continue;
		TRY(strings_add(&build->strings, readable->brief,
				&function->names[PIDX_DEMANGLE_SHORT]));
		TRY(strings_add(&build->strings, readable->full,
				&function->names[PIDX_DEMANGLE_FULL]));
		TRY(find_namesakes(maker, function, &group));
		if (!group->count++)
			group->first = i;
		group->overloaded |=
			!same_signature(readable->full, maker->readable.at[group->first].full);
	}
	return NULL;
}

/* Where sampled functions would share a short name, each keeps what sets it apart. */
static struct pidx_error *separate_namesakes(struct maker *maker)
{
	struct build *build = maker->build;
	SCOPED_TEXT name = { 0 };
	struct namesakes *group;

	for (uint32_t i = 0; i < build->functions.count; i++) {
		const struct readable *readable = &maker->readable.at[i];
		uint32_t *names = build->functions.at[i].names;

		if (!readable->brief)
			continue;
		TRY(find_namesakes(maker, &build->functions.at[i], &group));
		if (group->overloaded)
			names[PIDX_DEMANGLE_SHORT] = names[PIDX_DEMANGLE_FULL];
		else if (group->count > 1)
			TRY(strings_add(&build->strings,
					text_set(&name, "%s%s", readable->brief,
						 clone_suffix(readable->full)),
					&names[PIDX_DEMANGLE_SHORT]));
	}
	return text_check(&name);
}

struct pidx_error *functions_make(struct build *build)
{
	SCOPED(maker_deinit) struct maker maker = { .build = build };

	for (uint32_t binary = 0; binary < build->timeline.binaries.list.count; binary++)
		TRY(number_functions(&maker, binary));
	TRY(vec_resize(&maker.readable, build->functions.count));
	TRY(parallel_for(build->jobs, (build->functions.count + BATCH - 1) / BATCH, demangle_batch,
			 &maker));
	TRY(store_readable_names(&maker));
	return separate_namesakes(&maker);
}
