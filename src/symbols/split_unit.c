#include "symbols/split_unit.h"

#include "symbols/debug_image.h"
#include "symbols/debug_ranges.h"

#include <dwarf.h>

struct pidx_error *split_file_open(const struct place *place, struct split_file *split)
{
	TRY(elf_file_open(place, &split->file));
	TRY(debug_image_make(split->file, DEBUG_FOR_SPLIT_UNITS, ONE_JOB, &split->image));
	debug_file_init(&split->sections, split->image ? split->image : split->file, true);
	return NULL;
}

void split_file_close(struct split_file *split)
{
	elf_file_close(split->image);
	elf_file_close(split->file);
	*split = (struct split_file){ 0 };
}

void split_unit_deinit(struct split_unit *split)
{
	debug_unit_deinit(&split->unit);
	debug_file_deinit(&split->sections);
	split_file_close(&split->own);
}

/* The row of a package's index, from 1, or 0. `c` is at its hash table. */
static uint32_t find_row(struct cursor *c, uint32_t slot_count, uint64_t id)
{
	const uint8_t *ids = cursor_take_items(c, slot_count, 8),
		      *rows = cursor_take_items(c, slot_count, 4);
	size_t slot = (size_t)id;

	for (uint32_t tried = 0; !c->overrun && tried < slot_count; tried++) {
		slot &= slot_count - 1;
		uint32_t row = load_u32(rows + 4 * slot, c->swap);

		if (!row || load_u64(ids + 8 * slot, c->swap) == id)
			return row;
		slot += (size_t)(id >> 32) | 1;
	}
	return 0;
}

/* GNU's index is version 2 in 32 bits, and DWARF 5's has 16. Their last columns differ. */
static enum debug_section section_of_column(uint32_t column, bool is_gnu)
{
	switch (column) {
	case 1:
		return DEBUG_INFO;
	case 3:
		return DEBUG_ABBREV;
	case 6:
		return DEBUG_STR_OFFSETS;
	case 8:
		return is_gnu ? DEBUG_SECTIONS : DEBUG_RNGLISTS;
	default:
		return DEBUG_SECTIONS;
	}
}

/* Narrows a package's sections to what came from one unit's .dwo file. */
static bool narrow_to_unit(struct debug_file *file, uint64_t id)
{
	struct cursor columns = debug_cursor(file, DEBUG_CU_INDEX, 0);
	bool is_gnu = cursor_u32(&columns) == 2;
	uint64_t column_count = cursor_u32(&columns), row_count = cursor_u32(&columns);
	uint64_t row = find_row(&columns, cursor_u32(&columns), id);
	struct cursor offsets = columns, sizes = columns;

	cursor_take_items(&offsets, row, 4 * column_count);
	cursor_take_items(&sizes, row_count + row, 4 * column_count);
	for (; row && column_count && !sizes.overrun; column_count--) {
		enum debug_section section = section_of_column(cursor_u32(&columns), is_gnu);
		uint32_t offset = cursor_u32(&offsets), size = cursor_u32(&sizes);

		if (section != DEBUG_SECTIONS && size &&
		    !bytes_slice(file->sections[section], offset, size, &file->sections[section]))
			return false;
	}
	return row && !sizes.overrun;
}

/* Compilers leave sizes out of a unit's id, so a changed function does not always change that. */
static bool has_sizes_of(struct debug_unit *unit, const struct symtab *symtab)
{
	struct debug_entry entry = unit->root;

	for (size_t depth = 0;
	     debug_entry_next(&entry, !depth || debug_only_groups(&entry), &depth);) {
		if (entry.tag != DW_TAG_subprogram)
			continue;
		for (struct debug_ranges at = debug_ranges_of(&entry); debug_ranges_next(&at);) {
			const struct symbol *symbol = symtab_starting_at(symtab, at.start);

			if (symbol && symbol->has_size &&
			    (symtab_symbol_at(symtab, at.end) == symbol ||
			     symtab_symbol_at(symtab, at.end - 1) != symbol))
				return false;
		}
	}
	return true;
}

struct pidx_error *split_unit_open(const struct debug_file *file, const struct debug_unit *skeleton,
				   const struct symtab *symtab, struct split_unit *out, bool *found)
{
	const struct debug_file *binary = skeleton->file;
	struct debug_file *own = &out->sections;

	*found = false;
	debug_file_deinit(own);
	*own = *file;
	own->sections[DEBUG_ADDR] = binary->sections[DEBUG_ADDR];
	own->sections[DEBUG_RANGES] = binary->sections[DEBUG_RANGES];
	own->first_code = binary->first_code;
	own->end_of_code = binary->end_of_code;
	if (own->swap != binary->swap ||
	    (own->sections[DEBUG_CU_INDEX].size && !narrow_to_unit(own, skeleton->split_id)))
		return NULL;
	TRY(debug_file_list_units(own));
	for (size_t i = 0; i < own->units.count && !*found; i++)
		*found = debug_unit_open(own, own->units.at[i], skeleton, &out->unit) &&
			 out->unit.split_id == skeleton->split_id &&
			 has_sizes_of(&out->unit, symtab);
	return debug_unit_check(&out->unit);
}
