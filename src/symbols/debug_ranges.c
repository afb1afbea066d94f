#include "symbols/debug_ranges.h"

#include <dwarf.h>

struct debug_ranges debug_ranges_of(const struct debug_entry *entry)
{
	const struct debug_unit *unit = entry->unit;
	struct debug_ranges ranges = { .unit = unit, .base = unit->base_address };

	if (debug_has(entry, AT_RANGES)) {
		struct debug_value list = entry->values[AT_RANGES];
		uint64_t base = unit->ranges_base;

		if (list.form == DW_FORM_rnglistx) {
			base = unit->range_lists_base;
			list.number = debug_table_item(unit, DEBUG_RNGLISTS, base, list.number);
		}
		ranges.list = debug_cursor(
			unit->file, unit->encoding.version >= 5 ? DEBUG_RNGLISTS : DEBUG_RANGES,
			add_saturating(base, list.number));
	} else if (debug_has(entry, AT_HIGH_PC)) {
		ranges.has_lone_range = debug_address(entry, AT_LOW_PC, &ranges.start);
		if (!debug_address(entry, AT_HIGH_PC, &ranges.end))
			ranges.end += ranges.start;
	}
	return ranges;
}

static uint64_t take_address(struct debug_ranges *ranges, bool indexed)
{
	const struct debug_unit *unit = ranges->unit;

	return indexed ? debug_table_item(unit, DEBUG_ADDR, unit->addresses_base,
					  cursor_uleb128(&ranges->list))
		       : cursor_uint(&ranges->list, unit->encoding.address_size);
}

/* clang sets a base of 0 to go back to plain addresses before DWARF 5. */
static void set_base(struct debug_ranges *ranges, uint64_t base)
{
	ranges->base = base;
	ranges->base_is_discarded = !debug_is_code(ranges->unit->file, base) &&
				    (base || ranges->unit->encoding.version >= 5);
}

static void set_from_base(struct debug_ranges *ranges, uint64_t start, uint64_t end)
{
	ranges->start = ranges->base + start;
	ranges->end = ranges->base_is_discarded ? 0 : ranges->base + end;
}

/* These return false at the end of the list. An item that is no range leaves an empty one. */
static bool take_pair(struct debug_ranges *ranges)
{
	uint64_t start = take_address(ranges, false), end = take_address(ranges, false);

	if (start == (ranges->unit->encoding.address_size == 4 ? UINT32_MAX : UINT64_MAX))
		set_base(ranges, end);
	else
		set_from_base(ranges, start, end);
	return start || end;
}

static bool take_item(struct debug_ranges *ranges)
{
	uint8_t kind = cursor_u8(&ranges->list);

	switch (kind) {
	case DW_RLE_base_addressx:
	case DW_RLE_base_address:
		set_base(ranges, take_address(ranges, kind == DW_RLE_base_addressx));
		return true;
	case DW_RLE_startx_endx:
	case DW_RLE_start_end:
		ranges->start = take_address(ranges, kind == DW_RLE_startx_endx);
		ranges->end = take_address(ranges, kind == DW_RLE_startx_endx);
		return true;
	case DW_RLE_startx_length:
	case DW_RLE_start_length:
		ranges->start = take_address(ranges, kind == DW_RLE_startx_length);
		ranges->end = ranges->start + cursor_uleb128(&ranges->list);
		return true;
	case DW_RLE_offset_pair:
		ranges->start = cursor_uleb128(&ranges->list);
		set_from_base(ranges, ranges->start, cursor_uleb128(&ranges->list));
		return true;
	default:
		return false;
	}
}

bool debug_ranges_next(struct debug_ranges *ranges)
{
	do {
		if (ranges->has_lone_range) {
			ranges->has_lone_range = false;
			continue;
		}
		ranges->end = 0;
		if (!ranges->list.left ||
		    !(ranges->unit->encoding.version >= 5 ? take_item(ranges)
							  : take_pair(ranges)) ||
		    ranges->list.overrun)
			return false;
	} while (ranges->start >= ranges->end || !debug_is_code(ranges->unit->file, ranges->start));
	return true;
}
