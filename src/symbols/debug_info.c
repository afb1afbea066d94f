#include "symbols/debug_info.h"

#include "base/text.h"

#include <dwarf.h>

/* More would let a few bytes of entries take any time. Compilers stay below 50. */
enum {
	MOST_ATTRIBUTES = 256
};

enum {
	PREFETCH_BYTES = 2048,
	CACHE_LINE = 64
};

struct abbreviation {
	uint64_t key; /* its code */
	uint32_t tag, present, first_form, form_count;
	bool has_children;
	/* Set if debug_entry_next need not decode it, and its size is fixed. */
	bool is_skipped;
	uint16_t size, sibling_at; /* of a sibling in four bytes, plus one; 0 if it has none */
};

struct attribute_form {
	uint32_t attribute, form;
	int64_t constant;
};

struct cursor debug_cursor(const struct debug_file *file, enum debug_section section,
			   uint64_t offset)
{
	struct cursor c = cursor_over(file->sections[section], file->swap);

	cursor_take(&c, offset);
	return c;
}

struct cursor debug_take_part(struct cursor *c, uint8_t *offset_size)
{
	uint64_t length = cursor_u32(c);

	*offset_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;
	return cursor_over(cursor_bytes(c, *offset_size == 8 ? cursor_u64(c) : length), c->swap);
}

/* An object file has a section of its own for each type unit. */
static bool starts_with_type_unit(const struct debug_file *file)
{
	struct cursor all = debug_cursor(file, DEBUG_INFO, 0);
	uint8_t offset_size;
	struct cursor c = debug_take_part(&all, &offset_size);
	uint8_t type = cursor_u16(&c) >= 5 ? cursor_u8(&c) : DW_UT_compile;

	return !all.left && (type == DW_UT_type || type == DW_UT_split_type);
}

static void take_section(struct debug_file *file, const char *name, struct bytes bytes, bool split)
{
	static const char *const names[DEBUG_SECTIONS] = {
		"info",	   "abbrev", "str",  "str_offsets", "rnglists", "ranges",
		"aranges", "addr",   "line", "line_str",    "cu_index",
	};

	for (size_t i = 0; i < DEBUG_SECTIONS; i++)
		if (starts_with(name, names[i]) &&
		    strcmp(name + strlen(names[i]), split && i != DEBUG_CU_INDEX ? ".dwo" : "") ==
			    0 &&
		    (!file->sections[i].size || (i == DEBUG_INFO && starts_with_type_unit(file))))
			file->sections[i] = bytes;
}

void debug_file_init(struct debug_file *file, const struct elf_file *image, bool split)
{
	*file = (struct debug_file){ .swap = elf_swaps(image) };
	for (struct section section = { 0 }; elf_next_section(image, &section);)
		if (starts_with(section.name, ".debug_"))
			take_section(file, section.name + strlen(".debug_"),
				     elf_section_bytes(image, &section), split);
}

void debug_file_bound_code(struct debug_file *file, const struct elf_file *original)
{
	file->first_code = UINT64_MAX;
	for (struct section section = { 0 }; elf_next_section(original, &section);) {
		const GElf_Shdr *header = &section.header;
		uint64_t start = original->header.e_type == ET_REL ? header->sh_offset
								   : header->sh_addr,
			 end = add_saturating(start, header->sh_size);

		if (!(header->sh_flags & SHF_EXECINSTR))
			continue;
		file->first_code = start < file->first_code ? start : file->first_code;
		file->end_of_code = end > file->end_of_code ? end : file->end_of_code;
	}
	/* Discarded code is said to be at 0 or 1, even in a file that has code there. */
	file->first_code = file->first_code < 2 ? 2 : file->first_code;
}

struct pidx_error *debug_file_list_units(struct debug_file *file)
{
	uint8_t offset_size;

	for (struct cursor c = debug_cursor(file, DEBUG_INFO, 0); c.left;) {
		uint64_t offset = file->sections[DEBUG_INFO].size - c.left;

		if (debug_take_part(&c, &offset_size).left)
			TRY(vec_push(&file->units, offset));
	}
	return NULL;
}

void debug_file_deinit(struct debug_file *file)
{
	vec_deinit(&file->units);
}

static enum debug_attribute attribute_of(uint64_t name)
{
	static const uint8_t standard[] = {
		[DW_AT_sibling] = AT_SIBLING,
		[DW_AT_name] = AT_NAME,
		[DW_AT_linkage_name] = AT_LINKAGE_NAME,
		[DW_AT_low_pc] = AT_LOW_PC,
		[DW_AT_high_pc] = AT_HIGH_PC,
		[DW_AT_ranges] = AT_RANGES,
		[DW_AT_abstract_origin] = AT_ORIGIN,
		[DW_AT_specification] = AT_ORIGIN,
		[DW_AT_declaration] = AT_DECLARATION,
		[DW_AT_decl_file] = AT_DECL_FILE,
		[DW_AT_decl_line] = AT_DECL_LINE,
		[DW_AT_call_file] = AT_CALL_FILE,
		[DW_AT_call_line] = AT_CALL_LINE,
		[DW_AT_object_pointer] = AT_OBJECT_POINTER,
		[DW_AT_type] = AT_TYPE,
		[DW_AT_stmt_list] = AT_STMT_LIST,
		[DW_AT_comp_dir] = AT_COMP_DIR,
		[DW_AT_dwo_name] = AT_DWO_NAME,
		[DW_AT_str_offsets_base] = AT_STR_OFFSETS_BASE,
		[DW_AT_addr_base] = AT_ADDR_BASE,
		[DW_AT_rnglists_base] = AT_RANGES_BASE,
	};

	switch (name) {
	case DW_AT_MIPS_linkage_name:
		return AT_LINKAGE_NAME;
	case DW_AT_GNU_dwo_name:
		return AT_DWO_NAME;
	case DW_AT_GNU_dwo_id:
		return AT_DWO_ID;
	case DW_AT_GNU_addr_base:
		return AT_ADDR_BASE;
	case DW_AT_GNU_ranges_base:
		return AT_RANGES_BASE;
	default:
		return name < COUNT_OF(standard) ? standard[name] : AT_IGNORED;
	}
}

/* Negative if it differs between entries, or the form is rare. */
static int size_of_form(struct debug_encoding encoding, uint32_t form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_flag:
	case DW_FORM_strx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_strx2:
		return 2;
	case DW_FORM_data4:
	case DW_FORM_ref4:
		return 4;
	case DW_FORM_data8:
		return 8;
	case DW_FORM_sec_offset:
	case DW_FORM_strp:
	case DW_FORM_line_strp:
		return encoding.offset_size;
	default:
		return -1;
	}
}

/* Most entries are of types and variables. */
static void plan_skipping(const struct debug_unit *unit, struct abbreviation *layout)
{
	if (layout->present & (1U << AT_LOW_PC | 1U << AT_HIGH_PC | 1U << AT_RANGES) ||
	    (layout->tag == DW_TAG_subprogram && !(layout->present & 1U << AT_DECLARATION)))
		return;
	for (uint32_t i = 0; i < layout->form_count; i++) {
		const struct attribute_form *form = &unit->forms.at[layout->first_form + i];
		int size = size_of_form(unit->encoding, form->form);

		if (size < 0 || (form->attribute == AT_SIBLING && form->form != DW_FORM_ref4))
			return;
		if (form->attribute == AT_SIBLING)
			layout->sibling_at = layout->size + 1;
		layout->size += (uint16_t)size;
	}
	layout->is_skipped = true;
}

/* Sets *out to NULL at the end of the table. */
static struct pidx_error *read_abbreviation(struct debug_unit *unit, struct abbreviation **out)
{
	struct cursor c = unit->unread;
	struct abbreviation read = { .key = cursor_uleb128(&c),
				     .first_form = (uint32_t)unit->forms.count };

	*out = NULL;
	unit->unread = (struct cursor){ 0 };
	read.tag = (uint32_t)cursor_uleb128(&c);
	read.has_children = cursor_u8(&c);
	for (; read.key && read.form_count < MOST_ATTRIBUTES; read.form_count++) {
		uint64_t name = cursor_uleb128(&c);
		struct attribute_form form = { attribute_of(name), (uint32_t)cursor_uleb128(&c),
					       0 };

		if (!name && !form.form) {
			TRY(dict_get(&unit->abbreviations, &read.key, out));
			plan_skipping(unit, &read);
			**out = read;
			unit->unread = c;
			break;
		}
		if (form.form == DW_FORM_implicit_const)
			form.constant = cursor_sleb128(&c);
		read.present |= 1U << form.attribute;
		TRY(vec_push(&unit->forms, form));
	}
	return NULL;
}

static const struct abbreviation *find_abbreviation(struct debug_unit *unit, uint64_t code)
{
	/* Compilers number them in order. */
	if (code <= unit->abbreviations.count && unit->abbreviations.at[code - 1].key == code)
		return &unit->abbreviations.at[code - 1];
	struct abbreviation *found = dict_find(&unit->abbreviations, &code);

	while (!found || found->key != code) {
		struct pidx_error *error = read_abbreviation(unit, &found);

		unit->lacked_memory |= error != NULL;
		pidx_error_free(error);
		if (error || !found)
			return NULL;
	}
	return found;
}

static uint64_t take_three_bytes(struct cursor *c)
{
	uint64_t first = cursor_u8(c), rest = cursor_u16(c);

	return c->swap != HOST_BIG_ENDIAN ? first << 16 | rest : rest << 8 | first;
}

static inline __attribute__((always_inline)) struct debug_value
take_value(struct cursor *c, struct debug_encoding encoding, uint64_t form)
{
	struct debug_value value = { .form = (uint32_t)(form == DW_FORM_indirect ? cursor_uleb128(c)
										 : form) };

	switch (value.form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		break;
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_flag:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		value.number = cursor_u8(c);
		break;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		value.number = cursor_u16(c);
		break;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		value.number = take_three_bytes(c);
		break;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		value.number = cursor_u32(c);
		break;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sup8:
	case DW_FORM_ref_sig8:
		value.number = cursor_u64(c);
		break;
	case DW_FORM_addr:
		value.number = cursor_uint(c, encoding.address_size);
		break;
	case DW_FORM_ref_addr:
		value.number = cursor_uint(c, encoding.version == 2 ? encoding.address_size
								    : encoding.offset_size);
		break;
	case DW_FORM_sec_offset:
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
	case DW_FORM_GNU_ref_alt:
		value.number = cursor_uint(c, encoding.offset_size);
		break;
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		value.number = cursor_uleb128(c);
		break;
	case DW_FORM_sdata:
		value.number = (uint64_t)cursor_sleb128(c);
		break;
	case DW_FORM_string:
		value.bytes = cursor_terminated(c);
		break;
	case DW_FORM_data16:
		value.bytes = cursor_take(c, 16);
		break;
	case DW_FORM_block1:
		cursor_take(c, cursor_u8(c));
		break;
	case DW_FORM_block2:
		cursor_take(c, cursor_u16(c));
		break;
	case DW_FORM_block4:
		cursor_take(c, cursor_u32(c));
		break;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		cursor_take(c, cursor_uleb128(c));
		break;
	default:
		cursor_take(c, UINT64_MAX);
	}
	return value;
}

struct debug_value debug_take_value(struct cursor *c, struct debug_encoding encoding, uint64_t form)
{
	return take_value(c, encoding, form);
}

static inline __attribute__((always_inline)) bool
read_entry(struct debug_unit *unit, uint64_t offset, bool may_skip, struct debug_entry *entry)
{
	if (offset < unit->start || offset >= unit->end)
		return false;
	struct cursor c = { unit->file->sections[DEBUG_INFO].data + offset,
			    (size_t)(unit->end - offset), unit->file->swap, false };
	uint64_t code = cursor_uleb128(&c);
	const struct abbreviation *layout =
		code ? find_abbreviation(unit, code) : &(const struct abbreviation){ 0 };

	if (!layout)
		return false;
	bool skips = may_skip && layout->is_skipped;
	const uint8_t *skipped = skips ? cursor_take(&c, layout->size) : NULL;

	if (skipped && layout->sibling_at)
		entry->values[AT_SIBLING] =
			(struct debug_value){ .form = DW_FORM_ref4,
					      .number = load_u32(skipped + layout->sibling_at - 1,
								 c.swap) };
	for (uint32_t i = 0; !skips && i < layout->form_count; i++) {
		const struct attribute_form *form = &unit->forms.at[layout->first_form + i];
		struct debug_value value = take_value(&c, unit->encoding, form->form);

		if (form->form == DW_FORM_implicit_const)
			value.number = (uint64_t)form->constant;
		entry->values[form->attribute] = value;
	}
	entry->unit = unit;
	entry->offset = offset;
	entry->next = unit->end - c.left;
	entry->tag = layout->tag;
	entry->has_children = layout->has_children;
	entry->present = layout->present & (skips ? 1U << AT_SIBLING : UINT32_MAX);
	return !c.overrun;
}

bool debug_entry_at(struct debug_unit *unit, uint64_t offset, struct debug_entry *entry)
{
	return read_entry(unit, offset, false, entry);
}

bool debug_entry_next(struct debug_entry *entry, bool descend, size_t *depth)
{
	const uint8_t *info = entry->unit->file->sections[DEBUG_INFO].data;
	const size_t deepest = *depth + descend;

	do {
		uint64_t next = entry->next, sibling = 0;

		if (*depth >= deepest && debug_has(entry, AT_SIBLING))
			debug_reference(entry, AT_SIBLING, &sibling);
		if (sibling >= next)
			next = sibling;
		else if (entry->has_children)
			++*depth;
		else if (!entry->tag)
			--*depth;
		/* The jumps to siblings are too uneven for the processor to see what comes. */
		__builtin_prefetch(info + entry->next + PREFETCH_BYTES);
		__builtin_prefetch(info + entry->next + PREFETCH_BYTES + CACHE_LINE);
		if (!*depth || !read_entry(entry->unit, next, true, entry))
			return false;
	} while (!entry->tag || *depth > deepest);
	return true;
}

bool debug_only_groups(const struct debug_entry *entry)
{
	return entry->tag == DW_TAG_namespace || entry->tag == DW_TAG_module ||
	       entry->tag == DW_TAG_lexical_block || entry->tag == DW_TAG_try_block ||
	       entry->tag == DW_TAG_catch_block;
}

/* A split unit's own tables start right after their headers, and the others are the skeleton's. */
static void find_bases(struct debug_unit *unit, const struct debug_unit *skeleton)
{
	const struct debug_entry *root = &unit->root;
	uint64_t length_size = unit->encoding.offset_size == 8 ? 12 : 4;
	bool standard = unit->encoding.version >= 5;

	unit->split_id = debug_number(root, AT_DWO_ID, unit->split_id);
	unit->string_offsets_base =
		debug_number(root, AT_STR_OFFSETS_BASE, standard ? length_size + 4 : 0);
	unit->range_lists_base = debug_number(root, AT_RANGES_BASE, length_size + 8);
	unit->addresses_base =
		skeleton ? skeleton->addresses_base : debug_number(root, AT_ADDR_BASE, 0);
	unit->ranges_base =
		skeleton && !standard ? debug_number(&skeleton->root, AT_RANGES_BASE, 0) : 0;
	if (!debug_address(root, AT_LOW_PC, &unit->base_address))
		unit->base_address = skeleton ? skeleton->base_address : 0;
}

bool debug_unit_open(const struct debug_file *file, uint64_t offset,
		     const struct debug_unit *skeleton, struct debug_unit *unit)
{
	struct debug_encoding *encoding = &unit->encoding;
	struct cursor all = debug_cursor(file, DEBUG_INFO, offset),
		      c = debug_take_part(&all, &encoding->offset_size);
	uint8_t type = DW_UT_compile;

	encoding->version = cursor_u16(&c);
	if (encoding->version >= 5) {
		type = cursor_u8(&c);
		encoding->address_size = cursor_u8(&c);
	}
	unit->unread = debug_cursor(file, DEBUG_ABBREV, cursor_uint(&c, encoding->offset_size));
	if (encoding->version < 5)
		encoding->address_size = cursor_u8(&c);
	unit->split_id = type == DW_UT_skeleton || type == DW_UT_split_compile ? cursor_u64(&c) : 0;
	unit->file = file;
	unit->start = offset;
	unit->end = file->sections[DEBUG_INFO].size - all.left;
	unit->forms.count = 0;
	dict_clear(&unit->abbreviations);
	if (c.overrun || encoding->version < 2 || encoding->version > 5 || type == DW_UT_type ||
	    type == DW_UT_split_type ||
	    (encoding->address_size != 4 && encoding->address_size != 8) ||
	    !debug_entry_at(unit, unit->end - c.left, &unit->root))
		return false;
	find_bases(unit, skeleton);
	return true;
}

void debug_unit_deinit(struct debug_unit *unit)
{
	dict_deinit(&unit->abbreviations);
	vec_deinit(&unit->forms);
}

struct pidx_error *debug_unit_check(const struct debug_unit *unit)
{
	return unit->lacked_memory ? error_no_memory() : NULL;
}

uint64_t debug_table_item(const struct debug_unit *unit, enum debug_section section, uint64_t base,
			  uint64_t index)
{
	size_t size =
		section == DEBUG_ADDR ? unit->encoding.address_size : unit->encoding.offset_size;
	struct cursor c = debug_cursor(unit->file, section, base);

	cursor_take_items(&c, index, size);
	uint64_t item = cursor_uint(&c, size);

	return c.overrun ? UINT64_MAX : item;
}

static const char *string_in(const struct debug_file *file, enum debug_section section,
			     uint64_t offset)
{
	struct bytes all = file ? file->sections[section] : (struct bytes){ 0 };

	return offset < all.size && !all.data[all.size - 1] ? (const char *)all.data + offset
							    : NULL;
}

const char *debug_value_string(const struct debug_unit *unit, struct debug_value value)
{
	switch (value.form) {
	case DW_FORM_string:
		return value.bytes;
	case DW_FORM_strp:
		return string_in(unit->file, DEBUG_STR, value.number);
	case DW_FORM_line_strp:
		return string_in(unit->file, DEBUG_LINE_STR, value.number);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return string_in(unit->file->shared, DEBUG_STR, value.number);
	case DW_FORM_strx:
	case DW_FORM_strx1 ... DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		return string_in(unit->file, DEBUG_STR,
				 debug_table_item(unit, DEBUG_STR_OFFSETS,
						  unit->string_offsets_base, value.number));
	default:
		return NULL;
	}
}

const struct debug_file *debug_reference(const struct debug_entry *entry,
					 enum debug_attribute attribute, uint64_t *offset)
{
	*offset = debug_number(entry, attribute, 0);
	switch (debug_has(entry, attribute) ? entry->values[attribute].form : 0) {
	case DW_FORM_ref1 ... DW_FORM_ref_udata:
		*offset += entry->unit->start;
		return entry->unit->file;
	case DW_FORM_ref_addr:
		return entry->unit->file;
	case DW_FORM_ref_sup4:
	case DW_FORM_ref_sup8:
	case DW_FORM_GNU_ref_alt:
		return entry->unit->file->shared;
	default:
		return NULL;
	}
}

bool debug_address(const struct debug_entry *entry, enum debug_attribute attribute,
		   uint64_t *address)
{
	*address = debug_number(entry, attribute, 0);
	switch (debug_has(entry, attribute) ? entry->values[attribute].form : 0) {
	case DW_FORM_addr:
		return true;
	case DW_FORM_addrx:
	case DW_FORM_addrx1 ... DW_FORM_addrx4:
	case DW_FORM_GNU_addr_index:
		*address = debug_table_item(entry->unit, DEBUG_ADDR, entry->unit->addresses_base,
					    *address);
		return true;
	default:
		return false;
	}
}
