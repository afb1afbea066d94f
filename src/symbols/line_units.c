/* Which compilation unit each address belongs to. */
#include "symbols/debug_ranges.h"
#include "symbols/lines.h"

#include <dwarf.h>

struct search {
	const struct line_source *source;
	struct line_query *queries;
	size_t count;
	VEC(bool) at_symbol; /* whether the range that gave a query its unit starts at a symbol */
	DICT(struct listed { uint64_t key; }) listed; /* in .debug_aranges */
	struct debug_unit unit;
	struct line_table table;
};

static void search_deinit(struct search *search)
{
	vec_deinit(&search->at_symbol);
	dict_deinit(&search->listed);
	debug_unit_deinit(&search->unit);
	line_table_deinit(&search->table);
}

/*
 * Of units that share code, the first is the one whose copy the linker kept. gold leaves discarded
 * code at its offset in its section, where it may lie over other code, but seldom from a symbol on.
 */
static void claim(struct search *search, uint64_t unit, uint64_t start, uint64_t end)
{
	size_t at = queries_before(search->queries, search->count, start);

	if (at == search->count || search->queries[at].address >= end)
		return;
	bool at_symbol = symtab_starting_at(search->source->symtab, start);

	for (; at < search->count && search->queries[at].address < end; at++) {
		struct line_query *query = &search->queries[at];

		if (query->unit &&
		    (at_symbol != search->at_symbol.at[at] ? !at_symbol : query->unit <= unit + 1))
			continue;
		query->unit = unit + 1;
		search->at_symbol.at[at] = at_symbol;
	}
}

static struct pidx_error *claim_by_aranges(struct search *search)
{
	const struct debug_file *file = &search->source->main;
	struct listed *listed;

	for (struct cursor all = debug_cursor(file, DEBUG_ARANGES, 0); all.left;) {
		size_t before = all.left;
		uint8_t offset_size;
		struct cursor c = debug_take_part(&all, &offset_size);
		uint16_t version = cursor_u16(&c);
		uint64_t unit = cursor_uint(&c, offset_size);
		size_t word = cursor_u8(&c), segment_size = cursor_u8(&c);

		if (version != 2 || segment_size || (word != 4 && word != 8))
			continue;
		cursor_take(&c, -(before - all.left - c.left) % (2 * word));
		while (c.left >= 2 * word) {
			uint64_t start = cursor_uint(&c, word), size = cursor_uint(&c, word);

			if (debug_is_code(file, start))
				claim(search, unit, start, add_saturating(start, size));
		}
		TRY(dict_get(&search->listed, &unit, &listed));
	}
	return NULL;
}

/* The unit of `perf inject` has nothing but its lines. */
static void claim_by_unit(struct search *search)
{
	const struct debug_unit *unit = &search->unit;
	struct debug_ranges ranges = debug_ranges_of(&unit->root);

	while (debug_ranges_next(&ranges))
		claim(search, unit->start, ranges.start, ranges.end);
	if (debug_has(&unit->root, AT_RANGES) || debug_has(&unit->root, AT_HIGH_PC) ||
	    unit->root.tag != DW_TAG_compile_unit)
		return;
	for (line_table_open(unit, &search->table); line_table_next(&search->table);)
		claim(search, unit->start, search->table.row.address, search->table.end);
}

/* clang writes no .debug_aranges, and a unit's own ranges take longer to get at. */
struct pidx_error *lines_find_units(const struct line_source *source, struct line_query *queries,
				    size_t count)
{
	SCOPED(search_deinit)
	struct search search = { .source = source, .queries = queries, .count = count };
	struct go_function function;

	TRY(vec_resize(&search.at_symbol, count));
	TRY(claim_by_aranges(&search));
	vec_each(offset, &source->main.units)
		if (!dict_find(&search.listed, offset) &&
		    debug_unit_open(&source->main, *offset, NULL, &search.unit))
			claim_by_unit(&search);
	for (struct line_query *query = queries; query < queries + count; query++)
		if (!query->unit && go_function_at(&source->go, query->address, &function))
			query->unit = GO_UNIT | function.start;
	return debug_unit_check(&search.unit);
}
