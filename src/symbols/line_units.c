/* Which compilation unit each address belongs to. */
#include "symbols/debug_ranges.h"
#include "symbols/lines.h"

#include <dwarf.h>

/* Padding and stubs between units are not worth a gap in the coverage. */
enum {
	SMALLEST_GAP = 4096
};

struct lister {
	struct line_source *source;
	DICT(struct listed { uint64_t key; }) listed; /* in .debug_aranges */
	struct debug_unit unit;
	struct line_table table;
};

static void lister_deinit(struct lister *lister)
{
	dict_deinit(&lister->listed);
	debug_unit_deinit(&lister->unit);
	line_table_deinit(&lister->table);
}

static struct pidx_error *add_range(struct lister *lister, uint64_t unit, uint64_t start,
				    uint64_t end)
{
	return start < end ? vec_push(&lister->source->unit_ranges,
				      (struct unit_range){ start, end, unit })
			   : NULL;
}

static struct pidx_error *read_aranges(struct lister *lister)
{
	const struct debug_file *file = &lister->source->main;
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
				TRY(add_range(lister, unit, start, add_saturating(start, size)));
		}
		TRY(dict_get(&lister->listed, &unit, &listed));
	}
	return NULL;
}

/* The unit of `perf inject` has nothing but its lines. */
static struct pidx_error *read_own_ranges(struct lister *lister)
{
	const struct debug_unit *unit = &lister->unit;
	struct debug_ranges ranges = debug_ranges_of(&unit->root);

	while (debug_ranges_next(&ranges))
		TRY(add_range(lister, unit->start, ranges.start, ranges.end));
	if (debug_has(&unit->root, AT_RANGES) || debug_has(&unit->root, AT_HIGH_PC) ||
	    unit->root.tag != DW_TAG_compile_unit)
		return NULL;
	for (line_table_open(unit, &lister->table); line_table_next(&lister->table);)
		TRY(add_range(lister, unit->start, lister->table.row.address, lister->table.end));
	return NULL;
}

/* clang writes no .debug_aranges, and a unit's own ranges take longer to get at. */
struct pidx_error *lines_list_unit_ranges(struct line_source *source)
{
	SCOPED(lister_deinit) struct lister lister = { .source = source };
	const struct debug_file *file = &source->main;

	/* Each takes a byte, unless the units of a damaged file share their lists. */
	size_t most = 0;

	for (size_t i = 0; i < DEBUG_SECTIONS; i++)
		most += file->sections[i].size;
	TRY(read_aranges(&lister));
	vec_each(offset, &file->units)
		if (source->unit_ranges.count < most && !dict_find(&lister.listed, offset) &&
		    debug_unit_open(file, *offset, NULL, &lister.unit))
			TRY(read_own_ranges(&lister));
	return debug_unit_check(&lister.unit);
}

struct pidx_error *lines_find_coverage(const struct line_source *source, covered_ranges *out)
{
	SCOPED(vec_deinit) vec_keyed sorted = { 0 }, spare = { 0 };

	out->count = 0;
	if (source->go.function_count)
		return vec_push(out, (struct covered_range){ 0, UINT64_MAX });
	vec_each(range, &source->unit_ranges)
		TRY(vec_push(&sorted, (struct keyed){ range->start, range->end }));
	TRY(sort_keyed(&sorted, &spare));
	vec_each(range, &sorted) {
		struct covered_range *last = out->count ? &out->at[out->count - 1] : NULL;

		if (!last || range->key > add_saturating(last->end, SMALLEST_GAP))
			TRY(vec_push(out, (struct covered_range){ range->key, range->value }));
		else if (range->value > last->end)
			last->end = range->value;
	}
	return NULL;
}

/*
 * Of units that share code, the first is the one whose copy the linker kept. gold leaves discarded
 * code at its offset in its section, where it may lie over other code, but seldom from a symbol on.
 */
static bool goes_before(const struct symtab *symtab, const struct unit_range *a,
			const struct unit_range *b)
{
	bool a_at_symbol = symtab_starting_at(symtab, a->start),
	     b_at_symbol = symtab_starting_at(symtab, b->start);

	return a_at_symbol != b_at_symbol ? a_at_symbol : a->unit < b->unit;
}

struct pidx_error *lines_find_units(const struct line_source *source, vec_keyed *addresses)
{
	SCOPED_VEC(const struct unit_range *) best = { 0 };
	struct go_function function;

	TRY(vec_resize(&best, addresses->count));
	vec_each(range, &source->unit_ranges)
		for (size_t i = COUNT_BEFORE(addresses->at, addresses->count, one,
					     one->key < range->start);
		     i < addresses->count && addresses->at[i].key < range->end; i++)
			if (!best.at[i] || goes_before(source->symtab, range, best.at[i]))
				best.at[i] = range;
	for (size_t i = 0; i < addresses->count; i++) {
		uint64_t *key = &addresses->at[i].key;

		if (best.at[i])
			*key = best.at[i]->unit + 1;
		else
			*key = go_function_at(&source->go, *key, &function)
				       ? GO_UNIT | function.start
				       : 0;
	}
	return NULL;
}
