/*
 * libdw's own lookups need .debug_aranges, which clang omits, and walk a unit once per address.
 * Here the units' ranges are read once, and a unit is walked once for all its addresses.
 */
#include "symbols/lines.h"

#include "base/dict.h"

#include <dwarf.h>

enum {
	DEEPEST_ENTRY = 2000,
	MOST_ROWS_HELD = 500000
};

struct visit {
	Dwarf_Die entry;
	const struct inlined_call *within;
};

struct full_path {
	const char *key;
	const char *path;
};

struct walk {
	struct line_reader *reader;
	struct line_query *queries;
	size_t count;
	Dwarf_Die unit;
	const char *folder;
	Dwarf_Files *files;
	VEC(struct visit) above;
	VEC(uint8_t) placed; /* the walk, from 1, that found a function around each query */
	DICT(struct full_path) paths;
	bool thorough; /* also look for functions that are nested in others */
};

static void walk_deinit(struct walk *walk)
{
	vec_deinit(&walk->above);
	vec_deinit(&walk->placed);
	dict_deinit(&walk->paths);
}

/* The linker leaves code that it discarded at address 0 or 1. */
static size_t first_query_from(const struct line_query *queries, size_t count, Dwarf_Addr start)
{
	return start <= 1 ? count : COUNT_BEFORE(queries, count, query, query->address < start);
}

/* Steps through the queries within an entry's ranges. Starts as zeroes. */
struct covered {
	ptrdiff_t range;
	Dwarf_Addr base, end;
	size_t next;
};

static struct line_query *next_covered(Dwarf_Die *entry, struct line_query *queries, size_t count,
				       struct covered *at)
{
	while (at->next >= count || queries[at->next].address >= at->end) {
		Dwarf_Addr start;

		at->range = dwarf_ranges(entry, at->range, &at->base, &start, &at->end);
		if (at->range <= 0)
			return NULL;
		at->next = first_query_from(queries, count, start);
	}
	return &queries[at->next++];
}

/* A unit's own ranges are costly to get at, so they are read only where .debug_aranges lacks it. */
struct pidx_error *lines_find_units(const struct line_reader *reader, struct line_query *queries,
				    size_t count)
{
	SCOPED_DICT(struct { Dwarf_Off key; }) listed = { 0 };
	Dwarf *dwarf = reader->main.dwarf;
	__auto_type known = listed.at;
	Dwarf_Aranges *ranges;
	size_t range_count;
	Dwarf_Die entry;
	uint8_t type;

	errno = 0;
	if (!dwarf || dwarf_getaranges(dwarf, &ranges, &range_count)) {
		TRY(lack_of_memory());
		range_count = 0;
	}
	for (size_t i = 0; i < range_count; i++) {
		Dwarf_Addr start, size;
		Dwarf_Off unit;

		if (dwarf_getarangeinfo(dwarf_onearange(ranges, i), &start, &size, &unit))
			continue;
		TRY(dict_get(&listed, &unit, &known));
		for (size_t at = first_query_from(queries, count, start);
		     at < count && queries[at].address - start < size; at++)
			queries[at].unit = queries[at].unit && queries[at].unit < unit
						   ? queries[at].unit
						   : unit;
	}
	for (Dwarf_CU *unit = NULL;
	     dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &type, &entry, NULL) == 0;) {
		Dwarf_Off offset = dwarf_dieoffset(&entry);
		struct covered at = { 0 };

		if ((type != DW_UT_compile && type != DW_UT_skeleton) ||
		    dict_find(&listed, &offset))
			continue;
		for (struct line_query *query; (query = next_covered(&entry, queries, count, &at));)
			query->unit = query->unit ? query->unit : offset;
	}
	return NULL;
}

static const char *own_string(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

/* Also from the entries that it refers to. */
static const char *string_of(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static uint64_t number_of(Dwarf_Die *entry, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(entry, name, &attribute), &value) == 0 ? value
										 : otherwise;
}

static struct pidx_error *complete_path(struct arena *arena, const char *folder, const char *file,
					const char **out)
{
	/* libdw has put the unit's folder before the files that lie in it, even a relative one. */
	if (file[0] == '/' || !folder || !*folder || strcmp(folder, ".") == 0 ||
	    (starts_with(file, folder) && file[strlen(folder)] == '/'))
		return arena_printf(arena, out, "%s", file);
	return arena_printf(arena, out, "%s/%s", folder, file);
}

static struct pidx_error *set_place(struct walk *walk, const char *folder, const char *file,
				    uint64_t line, struct source_place *place)
{
	struct full_path *known;

	*place = (struct source_place){ file, (uint32_t)line };
	if (!file)
		return NULL;
	TRY(dict_get(&walk->paths, &file, &known));
	if (!known->path)
		TRY(complete_path(&walk->reader->arena, folder, file, &known->path));
	place->file = known->path;
	return NULL;
}

static bool follow(Dwarf_Die *entry, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(entry, name, &attribute), entry) &&
	       dwarf_peel_type(entry, entry) == 0;
}

/* g++ does not say where a lambda's operator() is, but does for the class that `this` points to. */
static bool find_line(Dwarf_Die *entry, int *line)
{
	return dwarf_decl_line(entry, line) == 0 ||
	       (follow(entry, DW_AT_object_pointer) && follow(entry, DW_AT_type) &&
		follow(entry, DW_AT_type) && dwarf_decl_line(entry, line) == 0);
}

/* The entry that has it may be in another unit, whose files are then the ones that count. */
static struct pidx_error *find_declaration(struct walk *walk, Dwarf_Die entry,
					   struct source_place *place)
{
	Dwarf_Files *files = walk->files;
	const char *folder = walk->folder;
	Dwarf_Attribute attribute;
	Dwarf_Word file;
	Dwarf_Die unit;
	int line;

	if (!find_line(&entry, &line) ||
	    dwarf_formudata(dwarf_attr_integrate(&entry, DW_AT_decl_file, &attribute), &file))
		return NULL;
	if (attribute.cu != walk->unit.cu) {
		errno = 0;
		if (!dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
		    dwarf_getsrcfiles(&unit, &files, NULL))
			return lack_of_memory();
		folder = own_string(&unit, DW_AT_comp_dir);
	}
	return set_place(walk, folder, files ? dwarf_filesrc(files, file, NULL, NULL) : NULL,
			 (uint64_t)line, place);
}

static struct pidx_error *add_call(struct walk *walk, Dwarf_Die *entry,
				   const struct inlined_call **within)
{
	static const unsigned names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name };
	uint64_t file = number_of(entry, DW_AT_call_file, UINT32_MAX);
	struct inlined_call *call;

	TRY(arena_new(&walk->reader->arena, &call, 1));
	for (size_t i = 0; i < COUNT_OF(names) && !call->function; i++)
		call->function = string_of(entry, names[i]);
	if (!call->function) {
		call->function = string_of(entry, DW_AT_name);
		TRY(find_declaration(walk, *entry, &call->declared));
	}
	call->within = *within;
	*within = call;
	return set_place(walk, walk->folder,
			 walk->files ? dwarf_filesrc(walk->files, file, NULL, NULL) : NULL,
			 number_of(entry, DW_AT_call_line, 0), &call->call_site);
}

/* Gives the entry's queries to it. Sets `*descend` if its children may hold more. */
static struct pidx_error *visit(struct walk *walk, struct visit *here, bool *descend)
{
	int tag = dwarf_tag(&here->entry);
	bool is_call = tag == DW_TAG_inlined_subroutine, is_function = tag == DW_TAG_subprogram;
	struct covered at = { 0 };

	*descend = walk->thorough || tag == DW_TAG_namespace || tag == DW_TAG_module ||
		   tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
		   tag == DW_TAG_catch_block;
	if (!is_call && !is_function)
		return NULL;
	if (is_function)
		here->within = NULL;
	const struct inlined_call *outer = here->within;

	for (struct line_query *query;
	     (query = next_covered(&here->entry, walk->queries, walk->count, &at));) {
		uint8_t *placed = &walk->placed.at[query - walk->queries];

		/* Else an answer would depend on which other addresses are asked about. */
		if (walk->thorough && *placed == 1)
			continue;
		if (is_call && here->within == outer)
			TRY(add_call(walk, &here->entry, &here->within));
		query->inlined = here->within;
		*placed = 1 + walk->thorough;
		*descend = true;
	}
	return NULL;
}

static struct pidx_error *walk_unit(struct walk *walk)
{
	struct visit here = { 0 };
	bool more = dwarf_child(&walk->unit, &here.entry) == 0, descend;

	while (more) {
		struct visit child = here;

		TRY(visit(walk, &child, &descend));
		if (descend && walk->above.count < DEEPEST_ENTRY &&
		    dwarf_child(&here.entry, &child.entry) == 0) {
			TRY(vec_push(&walk->above, here));
			here = child;
			continue;
		}
		while (!(more = dwarf_siblingof(&here.entry, &here.entry) == 0) &&
		       walk->above.count)
			here = walk->above.at[--walk->above.count];
	}
	return NULL;
}

/* With split DWARF, the lines are in the binary and the functions are in a .dwo file. */
static struct pidx_error *enter_split_unit(struct walk *walk, bool *found)
{
	const char *name = own_string(&walk->unit, DW_AT_dwo_name);
	SCOPED_TEXT path = { 0 };
	SCOPED_FD fd = -1;
	Dwarf_Die split;

	name = name ? name : own_string(&walk->unit, DW_AT_GNU_dwo_name);
	if (!name || !walk->reader->source->may_read_split_files)
		return NULL;
	text_set(&path, "%s/%s", name[0] == '/' || !walk->folder ? "" : walk->folder, name);
	struct pidx_error *error =
		path_check_owners(text_string(&path), walk->reader->source->trusted);

	TRY(error_forgive(error ? error : file_open_regular(text_string(&path), &fd)));
	*found = fd >= 0 &&
		 dwarf_cu_info(walk->unit.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 &&
		 split.addr;
	if (!*found)
		return NULL;
	walk->unit = split;
	debug_keep_within(dwarf_cu_getdwarf(split.cu));
	return NULL;
}

struct pidx_error *lines_answer(struct line_reader *reader, struct line_query *queries,
				size_t count)
{
	SCOPED(walk_deinit)
	struct walk walk = { .reader = reader, .queries = queries, .count = count };
	Dwarf_Lines *table;
	size_t rows;
	uint8_t type;

	if (reader->rows_held > MOST_ROWS_HELD && !reader->met_split_units)
		TRY(line_reader_renew(reader));
	errno = 0;
	if (!reader->main.dwarf || !dwarf_offdie(reader->main.dwarf, queries->unit, &walk.unit) ||
	    dwarf_cu_info(walk.unit.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL))
		return lack_of_memory();
	walk.folder = own_string(&walk.unit, DW_AT_comp_dir);
	if (dwarf_getsrcfiles(&walk.unit, &walk.files, NULL) ||
	    dwarf_getsrclines(&walk.unit, &table, &rows))
		TRY(lack_of_memory());
	else
		reader->rows_held += rows;
	for (struct line_query *query = queries; query < queries + count; query++) {
		Dwarf_Line *row = dwarf_getsrc_die(&walk.unit, query->address);
		int line;

		if (row && dwarf_lineno(row, &line) == 0)
			TRY(set_place(&walk, walk.folder, dwarf_linesrc(row, NULL, NULL),
				      (uint64_t)line, &query->place));
	}

	bool has_entries = type != DW_UT_skeleton;

	reader->met_split_units |= !has_entries;
	if (!has_entries)
		TRY(enter_split_unit(&walk, &has_entries));
	if (!has_entries)
		return NULL;
	TRY(vec_resize(&walk.placed, count));
	TRY(walk_unit(&walk));
	walk.thorough = walk.placed.at && memchr(walk.placed.at, false, count);
	return walk.thorough ? walk_unit(&walk) : NULL;
}
