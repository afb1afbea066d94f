/* A unit's entries and its table of lines are each gone through once, for all its addresses. */
#include "symbols/lines.h"

#include "symbols/debug_function.h"
#include "symbols/debug_ranges.h"
#include "symbols/folded.h"
#include "symbols/go_lines.h"

#include <dwarf.h>

/* What an entry lies within. */
struct scope {
	uint64_t function; /* the offset of its entry */
	const struct inlined_call *call;
};

/* What has been found for a query. */
struct found {
	uint64_t function, innermost; /* offsets of entries */
	uint64_t range_start;	      /* of the function, around the address */
	struct line_row row, first_row;
	bool has_row, settled;
};

struct walk {
	struct line_source *source;
	struct arena *arena;
	struct line_query *queries;
	size_t count;
	struct debug_unit unit;
	struct split_unit split;
	struct line_table table;
	struct describer describer; /* of the unit that has the entries */
	VEC(struct scope) scopes;   /* by depth */
	VEC(struct found) found;
};

static void walk_deinit(struct walk *walk)
{
	describer_deinit(&walk->describer);
	line_table_deinit(&walk->table);
	split_unit_deinit(&walk->split);
	debug_unit_deinit(&walk->unit);
	vec_deinit(&walk->scopes);
	vec_deinit(&walk->found);
}

/* Steps through the queries within an entry's ranges. */
struct covered {
	struct debug_ranges ranges;
	size_t query, next;
};

static struct covered covered_by(const struct debug_entry *entry)
{
	return (struct covered){ .ranges = debug_ranges_of(entry), .next = SIZE_MAX };
}

static bool next_covered(const struct walk *walk, struct covered *at)
{
	while (at->next >= walk->count || walk->queries[at->next].address >= at->ranges.end) {
		if (!debug_ranges_next(&at->ranges))
			return false;
		at->next = queries_before(walk->queries, walk->count, at->ranges.start);
	}
	at->query = at->next++;
	return true;
}

/* A split file is closed before its names are used. */
static struct pidx_error *keep_name(struct walk *walk, const char *name, const char **out)
{
	*out = name;
	return name && walk->describer.unit != &walk->unit
		       ? arena_printf(walk->arena, out, "%s", name)
		       : NULL;
}

static struct pidx_error *make_call(struct walk *walk, const struct debug_function *function,
				    struct inlined_call **call)
{
	TRY(arena_new(walk->arena, call, 1));
	(*call)->declared = function->declared;
	return keep_name(walk, function->linkage_name ? function->linkage_name : function->name,
			 &(*call)->function);
}

static struct pidx_error *add_call(struct walk *walk, const struct debug_entry *entry,
				   const struct inlined_call **within)
{
	struct debug_function function;
	const struct line_file *file;
	struct inlined_call *call;

	TRY(describe_function(&walk->describer, entry->offset, DESCRIBE_NAMES, &function));
	TRY(make_call(walk, &function, &call));
	TRY(line_table_file(&walk->table, debug_number(entry, AT_CALL_FILE, UINT64_MAX),
			    walk->arena, &file));
	call->call_site = (struct source_place){ file ? file->path : NULL,
						 (uint32_t)debug_number(entry, AT_CALL_LINE, 0) };
	call->within = *within;
	*within = call;
	return NULL;
}

static struct pidx_error *visit_call(struct walk *walk, const struct debug_entry *entry,
				     struct scope *scope, bool *descend)
{
	const struct inlined_call *outer = scope->call;

	for (struct covered at = covered_by(entry); next_covered(walk, &at);) {
		struct found *found = &walk->found.at[at.query];

		if (found->settled || !found->function || found->function != scope->function)
			continue;
		if (scope->call == outer)
			TRY(add_call(walk, entry, &scope->call));
		walk->queries[at.query].inlined = scope->call;
		found->innermost = entry->offset;
		*descend = true;
	}
	return NULL;
}

/* Functions that were folded or discarded can lie over the one that the symbol stands for. */
static struct pidx_error *rank_function(struct walk *walk, uint64_t address, uint64_t offset,
					uint64_t range_start, unsigned *rank)
{
	const struct symtab *symtab = walk->source->symtab;
	const struct symbol *symbol = symtab_symbol_at(symtab, address);
	struct debug_function function;

	TRY(describe_function(&walk->describer, offset, DESCRIBE_NAMES, &function));
	*rank = symbol ? 2U * function_has_symbol(&function, symtab_name(symtab, symbol)) +
				 (symbol->start == range_start)
		       : 0;
	return NULL;
}

static struct pidx_error *visit_function(struct walk *walk, const struct debug_entry *entry,
					 struct scope *scope, bool *descend)
{
	*scope = (struct scope){ .function = entry->offset };
	for (struct covered at = covered_by(entry); next_covered(walk, &at);) {
		struct found *found = &walk->found.at[at.query];
		struct line_query *query = &walk->queries[at.query];
		unsigned own = 1, other = 0;

		if (found->settled)
			continue;
		if (found->function) {
			TRY(rank_function(walk, query->address, entry->offset, at.ranges.start,
					  &own));
			TRY(rank_function(walk, query->address, found->function, found->range_start,
					  &other));
		}
		if (own <= other)
			continue;
		*found = (struct found){ .function = entry->offset,
					 .innermost = entry->offset,
					 .range_start = at.ranges.start };
		query->inlined = NULL;
		*descend = true;
	}
	return NULL;
}

/* Only if `thorough` does it look for functions within types and other functions. */
static struct pidx_error *walk_entries(struct walk *walk, bool thorough)
{
	struct debug_entry entry = walk->describer.unit->root;
	bool descend = true;

	TRY(vec_resize(&walk->scopes, 1));
	for (size_t depth = 0; debug_entry_next(&entry, descend, &depth);) {
		struct scope scope = walk->scopes.at[depth - 1];

		descend = thorough || debug_only_groups(&entry);
		if (entry.tag == DW_TAG_subprogram)
			TRY(visit_function(walk, &entry, &scope, &descend));
		else if (entry.tag == DW_TAG_inlined_subroutine)
			TRY(visit_call(walk, &entry, &scope, &descend));
		walk->scopes.count = depth;
		TRY(vec_push(&walk->scopes, scope));
	}
	return NULL;
}

static struct pidx_error *find_functions(struct walk *walk)
{
	bool all_found = true;

	TRY(walk_entries(walk, false));
	/* Those stay, or an answer would depend on which other addresses are asked about. */
	vec_each(found, &walk->found)
		all_found &= found->settled = found->function;
	return all_found ? NULL : walk_entries(walk, true);
}

/* How many lines a row comes after a function's declaration; the most if it does not. */
static struct pidx_error *distance_from(struct walk *walk, uint64_t entry, struct line_row row,
					uint32_t *distance)
{
	struct debug_function function;
	const struct line_file *file;

	TRY(describe_function(&walk->describer, entry, DESCRIBE_ALL, &function));
	TRY(line_table_file(&walk->table, row.file, walk->arena, &file));
	*distance = file && function.declared.file && row.line >= function.declared.line &&
				    strcmp(file->path, function.declared.file) == 0
			    ? row.line - function.declared.line
			    : UINT32_MAX;
	return NULL;
}

/*
 * Folded functions keep their sequences of rows, at one address. The function's own begins nearest
 * to its declaration. Instances of a template begin alike, and differ in what they inline.
 */
static struct pidx_error *is_nearer(struct walk *walk, const struct found *found, bool *nearer)
{
	uint32_t own, other;

	TRY(distance_from(walk, found->function, walk->table.first, &own));
	TRY(distance_from(walk, found->function, found->first_row, &other));
	if (own == other) {
		TRY(distance_from(walk, found->innermost, walk->table.row, &own));
		TRY(distance_from(walk, found->innermost, found->row, &other));
	}
	*nearer = own < other;
	return NULL;
}

static struct pidx_error *find_rows(struct walk *walk)
{
	struct line_table *table = &walk->table;
	uint64_t reached = UINT64_MAX;

	for (size_t at = 0; line_table_next(table); reached = table->end) {
		if (table->row.address < reached ||
		    (at < walk->count && walk->queries[at].address < table->row.address))
			at = queries_before(walk->queries, walk->count, table->row.address);
		for (; at < walk->count && walk->queries[at].address < table->end; at++) {
			struct found *found = &walk->found.at[at];
			bool better = !found->has_row;

			if (!better)
				TRY(is_nearer(walk, found, &better));
			if (!better)
				continue;
			found->has_row = true;
			found->row = table->row;
			found->first_row = table->first;
		}
		TRY(line_table_skip(table,
				    at < walk->count ? walk->queries[at].address : UINT64_MAX));
	}
	return NULL;
}

static struct pidx_error *name_function(struct walk *walk, struct folding *folding, uint64_t entry,
					const struct symbol *symbol, struct line_query *query)
{
	const char *name = symtab_name(walk->source->symtab, symbol);
	struct debug_function function;
	struct inlined_call *call;

	if (!symbol->alias_count && !is_mangled(name))
		return NULL;
	TRY(describe_function(&walk->describer, entry, DESCRIBE_NAMES, &function));
	TRY(folded_alias(folding, &function, symbol, &query->alias));
	if (function.linkage_name || !function.declared.file || !is_mangled(name))
		return NULL;
	TRY(make_call(walk, &function, &call));
	query->as_inlined = call;
	return NULL;
}

static struct pidx_error *give_answers(struct walk *walk)
{
	SCOPED(folding_deinit)
	struct folding folding = { .symtab = walk->source->symtab,
				   .describer = &walk->describer,
				   .by_linker = walk->source->linker_may_fold };
	const struct symbol *named = NULL;
	const struct line_file *file;

	for (size_t i = 0; i < walk->count; i++) {
		const struct found *found = &walk->found.at[i];
		struct line_query *query = &walk->queries[i];
		const struct symbol *symbol = symtab_symbol_at(folding.symtab, query->address);

		if (symbol && symbol == named && found->function == found[-1].function) {
			query->alias = query[-1].alias;
			query->as_inlined = query[-1].as_inlined;
		} else if (symbol && found->function) {
			TRY(name_function(walk, &folding, found->function, symbol, query));
		}
		named = symbol;
		/* A function with neither lines nor a symbol here is one that was discarded. */
		if (!found->has_row && !(symbol && symbol->start == found->range_start))
			query->inlined = NULL;
		if (!found->has_row)
			continue;
		TRY(line_table_file(&walk->table, found->row.file, walk->arena, &file));
		query->place = (struct source_place){ file ? file->path : NULL, found->row.line };
		query->md5 = file ? file->md5_text : NULL;
	}
	return NULL;
}

/* The lines stay in the binary. clang can leave the inlined calls there too. */
static struct pidx_error *enter_split_unit(struct walk *walk)
{
	bool found;

	TRY(split_unit_find(&walk->source->split, &walk->table, &walk->split, &found));
	if (found)
		walk->describer.unit = &walk->split.unit;
	for (size_t i = 0; i < walk->count; i++)
		walk->queries[i].split = found ? SPLIT_FOUND : SPLIT_MISSING;
	return NULL;
}

struct pidx_error *lines_answer(struct line_source *source, struct arena *arena,
				struct line_query *queries, size_t count)
{
	SCOPED(walk_deinit)
	struct walk walk = { .source = source, .arena = arena, .queries = queries, .count = count };

	if (queries->unit & GO_UNIT)
		return go_lines_answer(&source->go, arena, queries, count);
	if (!debug_unit_open(&source->main, queries->unit - 1, NULL, &walk.unit))
		return debug_unit_check(&walk.unit);
	line_table_open(&walk.unit, &walk.table);
	walk.describer =
		(struct describer){ .unit = &walk.unit, .table = &walk.table, .arena = arena };
	if (debug_has(&walk.unit.root, AT_DWO_NAME))
		TRY(enter_split_unit(&walk));
	TRY(vec_resize(&walk.found, count));
	TRY(find_functions(&walk));
	TRY(find_rows(&walk));
	TRY(give_answers(&walk));
	return debug_unit_check(walk.describer.unit);
}
