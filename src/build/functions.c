/* From the symbols of frames to functions, whose names are readable and tell them apart. */
#include "build/functions.h"

#include "base/string_batch.h"
#include "build/readable_names.h"
#include "identity/copies.h"
#include "identity/namesakes.h"
#include "symbols/demangle.h"

#include <inttypes.h>
#include <pidx/query.h>

#define UNKNOWN "[unknown]"

enum {
	LONGEST_ALIAS_LIST = 1 << 20,
	GROUPS_AHEAD = 8
};

/* Copies of one build under one name are one binary, and so are the unnamed parts of one path. */
struct binary_copy {
	struct {
		uint32_t name; /* or the path */
		struct build_id build_id;
	} key;
	uint32_t binary;
};

struct function_number {
	struct {
		uint64_t place; /* its address; or, if it is inlined, the string of its declaration
				 */
		uint32_t binary, symbol;
		uint64_t inlined;
	} key;
};

/* What has been stored for an inlined call: its function, and the place that it was called from. */
struct stored_call {
	struct call_key {
		const struct inlined_call *call;
		uintptr_t real_function; /* a call can reach into a cold part, which is another */
	} key;
	uint32_t function, call_site;
};

struct stored_file {
	const char *key;
	uint32_t string;
};

struct stored_spelling {
	uint32_t key; /* in the maker's paths */
	uint32_t string;
};

struct stored_declaration {
	struct {
		uint32_t file, line;
	} key;
	uint32_t string;
};

struct maker {
	const struct inputs *inputs;
	struct frame_table *table;
	struct strings *strings;
	struct function_table *made;
	DICT(struct stored_declaration) declarations;
	DICT(struct stored_call) calls;
	DICT(struct stored_file) files;
	DICT(struct stored_spelling) spellings;
	struct strings paths;
	VEC(const struct inlined_call *) unstored;
	VEC(struct batched_string) names; /* of the groups of all binaries */
	size_t next_name;
	DICT(struct binary_copy) copies;
	DICT(struct function_number) numbers;
};

static void maker_deinit(struct maker *maker)
{
	vec_deinit(&maker->names);
	dict_deinit(&maker->copies);
	dict_deinit(&maker->declarations);
	dict_deinit(&maker->calls);
	dict_deinit(&maker->files);
	dict_deinit(&maker->spellings);
	strings_deinit(&maker->paths);
	vec_deinit(&maker->unstored);
	dict_deinit(&maker->numbers);
}

static struct pidx_error *first_copy(struct maker *maker, uint32_t binary, const char *name,
				     struct build_id id, uint32_t *first)
{
	struct binary_copy wanted = { .key.build_id = id }, *first_seen;
	size_t known = maker->copies.count;

	TRY(strings_add(maker->strings, name, &wanted.key.name));
	TRY(dict_get(&maker->copies, &wanted.key, &first_seen));
	if (maker->copies.count > known)
		first_seen->binary = binary;
	*first = first_seen->binary;
	return NULL;
}

static struct pidx_error *find_unnamed_owner(struct maker *maker, uint32_t binary,
					     struct build_id found, uint32_t *owner)
{
	const struct binary *all = maker->inputs->timeline.binaries.list.at;
	struct build_id id = found.size ? found : all[binary].build_id;
	uint32_t copy = binary;

	if (id.size)
		TRY(first_copy(maker, binary, all[binary].name, id, &copy));
	return first_copy(maker, binary,
			  all[copy].kind == BINARY_FILE ? all[copy].path : all[copy].name,
			  (struct build_id){ 0 }, owner);
}

/* All of a symbol's names but the one that is shown. */
static struct pidx_error *list_aliases(struct maker *maker, const struct symtab *symtab,
				       const struct symbol *symbol, const char *shown,
				       uint32_t *aliases)
{
	SCOPED_TEXT list = { 0 }, name = { 0 };

	for (uint32_t i = 0; i <= symbol->alias_count && list.size < LONGEST_ALIAS_LIST; i++) {
		const char *alias = symtab_name(symtab, symbol + i);
		bool repeated = strcmp(alias, shown) == 0;

		/* .symtab and .dynsym both list it. Long lists of folded functions go unchecked. */
		for (uint32_t earlier = 1; earlier < i && earlier < 64; earlier++)
			repeated |= strcmp(alias, symtab_name(symtab, symbol + earlier)) == 0;
		if (!repeated)
			text_printf(&list, "%.*s\n", LONGEST_NAME,
				    demangle(alias, NULL, DEMANGLE_FULL, &name) ? text_string(&name)
										: alias);
	}
	TRY(text_check(&list));
	return strings_add(maker->strings, text_string(&list), aliases);
}

/* The symbol is a string of the index. */
static struct pidx_error *number_function(struct maker *maker, uint32_t owner, bool inlined,
					  uint64_t place, uint32_t symbol, bool unknown,
					  uint32_t *number)
{
	struct function_number wanted = { .key = { place, owner, symbol, inlined } }, *entry;

	TRY(dict_get(&maker->numbers, &wanted.key, &entry));
	*number = (uint32_t)(entry - maker->numbers.at);
	if (*number < maker->made->functions.count)
		return NULL;
	return vec_push(&maker->made->functions,
			(struct index_function){ .address = inlined ? 0 : place,
						 .binary = owner,
						 .names = { symbol, symbol, symbol },
						 .declared = inlined ? (uint32_t)place : 0,
						 .bare_name = symbol,
						 .same_as = *number,
						 .unknown = unknown,
						 .inlined = inlined });
}

/* Units reach one header by different ways. Its text tidies a path, unless a link leads elsewhere.
 */
static struct pidx_error *add_tidy_path(struct maker *maker, const char *path, uint32_t *string)
{
	bool may_pass_link =
		path[0] == '/' && strstr(path, "/../") && !maker->inputs->options->symfs;
	SCOPED(release_memory) char *real = may_pass_link ? realpath(path, NULL) : NULL;
	SCOPED_TEXT tidy = { 0 };

	path_tidy(&tidy, path);
	TRY(text_check(&tidy));
	SCOPED(release_memory) char *reached = real ? realpath(text_string(&tidy), NULL) : NULL;
	bool leads_elsewhere = real && (!reached || strcmp(real, reached) != 0);

	return strings_add(maker->strings, leads_elsewhere ? real : text_string(&tidy), string);
}

/* Each unit has its own copy of a path, and the file system is asked once for all of them. */
static struct pidx_error *store_file(struct maker *maker, const char *path, uint32_t *string)
{
	struct stored_file *file;
	struct stored_spelling *spelling;
	uint32_t text;

	TRY(dict_get(&maker->files, &path, &file));
	if (path && !file->string) {
		TRY(strings_add(&maker->paths, path, &text));
		TRY(dict_get(&maker->spellings, &text, &spelling));
		if (!spelling->string)
			TRY(add_tidy_path(maker, path, &spelling->string));
		file->string = spelling->string;
	}
	*string = file->string;
	return NULL;
}

/* As FILE:LINE, or as the empty string. */
static struct pidx_error *store_declaration(struct maker *maker, const struct inlined_call *call,
					    uint32_t *string)
{
	struct stored_declaration wanted = { .key.line = call->declared.line }, *stored;
	struct strings *strings = maker->strings;
	SCOPED_TEXT place = { 0 };

	TRY(store_file(maker, call->declared.file, &wanted.key.file));
	TRY(dict_get(&maker->declarations, &wanted.key, &stored));
	if (wanted.key.file && !stored->string) {
		text_set(&place, "%s:%" PRIu32, strings_at(strings, wanted.key.file),
			 wanted.key.line);
		TRY(text_check(&place));
		TRY(strings_add(strings, text_string(&place), &stored->string));
	}
	*string = stored->string;
	return NULL;
}

static struct pidx_error *number_inlined_function(struct maker *maker, uint32_t owner,
						  const struct inlined_call *call, uint32_t *number)
{
	const char *name = call->function ? call->function : UNKNOWN;
	uint32_t declared, symbol;

	TRY(store_declaration(maker, call, &declared));
	TRY(strings_add_bytes(maker->strings,
			      (struct bytes){ (const uint8_t *)name, strnlen(name, LONGEST_NAME) },
			      &symbol));
	return number_function(maker, owner, true, declared, symbol, false, number);
}

static struct pidx_error *number_real_function(struct maker *maker, uint32_t binary, uint32_t owner,
					       const struct frame_facts *facts, uint32_t symbol,
					       uint32_t *number)
{
	size_t known = maker->made->functions.count;
	/* A JIT compiler makes one function again and again, at other addresses. */
	TRY(number_function(maker, owner, false, facts->entry ? facts->entry->start : 0, symbol,
			    !facts->symbol, number));
	if (*number < known || !facts->entry || !facts->entry->alias_count)
		return NULL;
	return list_aliases(maker, maker->table->binaries.at[binary].symtab, facts->entry,
			    facts->symbol, &maker->made->functions.at[*number].aliases);
}

static struct pidx_error *store_place(struct maker *maker, uint32_t function,
				      struct source_place place, uint32_t caller, uint32_t *number)
{
	struct source_entry *entry;
	struct index_source source = { function, 0, place.line, caller };

	TRY(store_file(maker, place.file, &source.file));
	TRY(dict_get(&maker->made->places, &source, &entry));
	*number = (uint32_t)(entry - maker->made->places.at);
	return NULL;
}

/* From the real function inwards, since a place refers to its caller's. */
static struct pidx_error *store_source(struct maker *maker, uint32_t owner,
				       const struct line_query *found, struct index_frame *frame)
{
	struct stored_call inner = { .function = frame->function }, *stored = NULL;
	struct call_key key = { found->inlined, frame->function };

	maker->unstored.count = 0;
	for (; key.call && !(stored = dict_find(&maker->calls, &key)); key.call = key.call->within)
		TRY(vec_push(&maker->unstored, key.call));
	if (stored)
		inner = *stored;
	while (maker->unstored.count) {
		inner.key = (struct call_key){ maker->unstored.at[--maker->unstored.count],
					       frame->function };
		TRY(store_place(maker, inner.function, inner.key.call->call_site, inner.call_site,
				&inner.call_site));
		TRY(number_inlined_function(maker, owner, inner.key.call, &inner.function));
		TRY(dict_get(&maker->calls, &inner.key, &stored));
		*stored = inner;
	}
	return store_place(maker, inner.function, found->place, inner.call_site, &frame->source);
}

static struct pidx_error *store_symbols(struct maker *maker)
{
	vec_each(binary, &maker->table->binaries)
		vec_each(group, &binary->groups)
			TRY(vec_push(&maker->names,
				     (struct batched_string){ .text = group->symbol ? group->symbol
										    : UNKNOWN }));
	return strings_add_batch(maker->strings, maker->names.at, maker->names.count, LONGEST_NAME);
}

static struct pidx_error *number_functions(struct maker *maker, uint32_t binary)
{
	struct build_id id = maker->inputs->objects->list.at[binary].object.build_id;
	uint32_t first = maker->table->firsts.at[binary], end = maker->table->firsts.at[binary + 1];
	const struct binary_facts *all = &maker->table->binaries.at[binary];
	uint32_t named_owner = binary, unnamed_owner;

	if (first == end)
		return NULL;
	TRY(find_unnamed_owner(maker, binary, id, &unnamed_owner));
	if (id.size)
		TRY(first_copy(maker, binary, maker->inputs->timeline.binaries.list.at[binary].name,
			       id, &named_owner));
	for (size_t i = 0; i < all->groups.count; i++) {
		const struct frame_group *group = &all->groups.at[i];
		const struct frame_facts *facts = &maker->table->facts.at[group->first];
		uint32_t function, group_end = i + 1 < all->groups.count ? group[1].first : end;

		if (i + 2 * GROUPS_AHEAD < all->groups.count) {
			__builtin_prefetch(&maker->table->facts.at[group[2 * GROUPS_AHEAD].first]);
			__builtin_prefetch(maker->table->facts.at[group[GROUPS_AHEAD].first].entry);
		}
		TRY(number_real_function(maker, binary, facts->symbol ? named_owner : unnamed_owner,
					 facts, maker->names.at[maker->next_name++].offset,
					 &function));
		for (uint32_t frame = group->first; frame < group_end; frame++)
			maker->table->frames.at[frame].function = function;
	}
	vec_each(frame, &all->with_source) {
		const struct line_query *found = maker->table->facts.at[*frame].source;

		if (found->place.file || found->inlined)
			TRY(store_source(maker, named_owner, found,
					 &maker->table->frames.at[*frame]));
	}
	return NULL;
}

/* The instances of a class template share their members' names and declarations. */
static bool is_in_template(const char *name, const char *member)
{
	size_t own = strlen(member), all = strlen(name);

	return own < all && memchr(name, '<', all - own);
}

/* g++ gives the inlined copies of a static function no symbol, but they share its declaration. */
static struct pidx_error *relate_by_declaration(struct maker *maker, const vec_u32 *frames)
{
	struct index_function *functions = maker->made->functions.at;

	vec_each(frame, frames) {
		const struct line_query *found = maker->table->facts.at[*frame].source;
		uint32_t real = maker->table->frames.at[*frame].function, declared;
		struct function_number wanted = { .key = { 0, functions[real].binary, 0, true } },
				       *copy;

		if (!found->as_inlined || !found->as_inlined->function ||
		    is_in_template(strings_at(maker->strings, functions[real].bare_name),
				   found->as_inlined->function))
			continue;
		TRY(store_declaration(maker, found->as_inlined, &declared));
		TRY(strings_add(maker->strings, found->as_inlined->function, &wanted.key.symbol));
		wanted.key.place = declared;
		copy = dict_find(&maker->numbers, &wanted.key);
		if (!copy)
			continue;
		uint32_t *original = &functions[copy - maker->numbers.at].same_as;

		/* A part or clone, whose symbol has a suffix, serves only where the function is
		 * not. */
		if (functions[*original].inlined ||
		    strchr(strings_at(maker->strings,
				      functions[*original].names[PIDX_DEMANGLE_NONE]),
			   '.'))
			*original = real;
	}
	return NULL;
}

static struct pidx_error *number_all(void *context)
{
	struct maker *maker = context;
	uint32_t none;

	TRY(store_symbols(maker));
	TRY(store_place(maker, 0, (struct source_place){ 0 }, 0, &none));
	for (uint32_t binary = 0; binary < maker->table->binaries.count; binary++)
		TRY(number_functions(maker, binary));
	return NULL;
}

static struct pidx_error *prepare_demangling(void *context)
{
	const struct maker *maker = context;

	return functions_prepare_demangling(maker->inputs, maker->table);
}

struct pidx_error *functions_make(const struct inputs *inputs, struct frame_table *table,
				  struct strings *strings, struct function_table *out)
{
	SCOPED(maker_deinit)
	struct maker maker = { .inputs = inputs, .table = table, .strings = strings, .made = out };

	TRY(parallel_beside(inputs->jobs, number_all, prepare_demangling, &maker));
	TRY(functions_demangle(inputs, table, strings, out));
	vec_each(binary, &table->binaries)
		TRY(relate_by_declaration(&maker, &binary->with_source));
	TRY(copies_relate(&(struct copies){ out->functions.at, out->functions.count,
					    &out->places.at->key, out->places.count, NULL,
					    strings }));
	return namesakes_separate(out->functions.at, out->functions.count, NULL, strings);
}
