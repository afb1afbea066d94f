/*
 * The units and entries of DWARF 2 to 5, as far as lines and inlined calls need them. libdw 0.188
 * reads no package of split units, and opens the other split files itself. Damage ends a list or
 * leaves a value out, and is no error. Nothing here writes to a file, so threads can share one.
 */
#pragma once

#include "base/dict.h"
#include "symbols/elf_file.h"

enum debug_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_RNGLISTS,
	DEBUG_RANGES,
	DEBUG_ARANGES,
	DEBUG_ADDR,
	DEBUG_LINE,
	DEBUG_LINE_STR,
	DEBUG_CU_INDEX,
	DEBUG_SECTIONS
};

/* Zeroes make an empty one. It borrows from its image. */
struct debug_file {
	struct bytes sections[DEBUG_SECTIONS];
	bool swap;
	uint64_t first_code, end_of_code; /* linkers put what they discard outside these */
	uint64_t line_shift; /* how far the rows of its line tables lie behind their code */
	const struct debug_file *shared; /* what dwz moved out */
	vec_u64 units;			 /* their offsets */
};

/* Takes the sections whose names end in ".dwo" if `split`, and else the others. */
void debug_file_init(struct debug_file *file, const struct elf_file *image, bool split);
void debug_file_bound_code(struct debug_file *file, const struct elf_file *original);
MUST struct pidx_error *debug_file_list_units(struct debug_file *file);
void debug_file_deinit(struct debug_file *file);
/* At an offset of a section; it has overrun if there is none. */
struct cursor debug_cursor(const struct debug_file *file, enum debug_section section,
			   uint64_t offset);
/* Takes a length and what it covers. Sets the size of the offsets in there. */
struct cursor debug_take_part(struct cursor *c, uint8_t *offset_size);

static inline bool debug_is_code(const struct debug_file *file, uint64_t address)
{
	return address >= file->first_code && address < file->end_of_code;
}

/* The attributes that are kept. GNU's forerunners count as the standard ones. */
enum debug_attribute {
	AT_IGNORED,
	AT_SIBLING,
	AT_NAME,
	AT_LINKAGE_NAME,
	AT_LOW_PC,
	AT_HIGH_PC,
	AT_RANGES,
	AT_ORIGIN, /* the abstract instance or the declaration that it completes */
	AT_DECLARATION,
	AT_DECL_FILE,
	AT_DECL_LINE,
	AT_CALL_FILE,
	AT_CALL_LINE,
	AT_OBJECT_POINTER,
	AT_TYPE,
	AT_STMT_LIST,
	AT_COMP_DIR,
	AT_DWO_NAME,
	AT_DWO_ID,
	AT_STR_OFFSETS_BASE,
	AT_ADDR_BASE,
	AT_RANGES_BASE,
	DEBUG_ATTRIBUTES
};

struct debug_value {
	uint32_t form;
	union {
		uint64_t number;
		const void *bytes; /* of a string or a block that is stored in place */
	};
};

struct debug_entry {
	struct debug_unit *unit;
	uint64_t offset, next; /* the next is its first child, if it has children */
	uint32_t tag;	       /* 0 ends a list of children */
	bool has_children;
	uint32_t present; /* a bit for each attribute */
	struct debug_value values[DEBUG_ATTRIBUTES];
};

struct debug_encoding {
	uint16_t version;
	uint8_t address_size, offset_size;
};

/* One thread's view of a unit. It must not move while it is open. */
struct debug_unit {
	const struct debug_file *file;
	uint64_t start, end;
	struct debug_encoding encoding;
	uint64_t split_id; /* what a skeleton and its split unit share */
	uint64_t base_address, addresses_base, string_offsets_base, range_lists_base, ranges_base;
	struct debug_entry root;

	/* Abbreviations are read as far as they are needed. */
	struct cursor unread;
	DICT(struct abbreviation) abbreviations;
	VEC(struct attribute_form) forms;
	bool lacked_memory;
};

/* `unit` starts as zeroes, or was opened before. `skeleton` is NULL unless it is a split unit. */
bool debug_unit_open(const struct debug_file *file, uint64_t offset,
		     const struct debug_unit *skeleton, struct debug_unit *unit);
void debug_unit_deinit(struct debug_unit *unit);
/* Whether a read has failed for another reason than damage. */
MUST struct pidx_error *debug_unit_check(const struct debug_unit *unit);

bool debug_entry_at(struct debug_unit *unit, uint64_t offset, struct debug_entry *entry);
/*
 * Steps to the next entry below the root, past the children of this one unless `descend`. `*depth`
 * is 0 at the root. False at the end of the unit. An entry that has no code and defines no function
 * may come without its attributes.
 */
bool debug_entry_next(struct debug_entry *entry, bool descend, size_t *depth);
/* Whether it has no code of its own, but may hold functions and calls. */
bool debug_only_groups(const struct debug_entry *entry);
/* An unknown form makes the cursor overrun. */
struct debug_value debug_take_value(struct cursor *c, struct debug_encoding encoding,
				    uint64_t form);
/* NULL if it is no string. */
const char *debug_value_string(const struct debug_unit *unit, struct debug_value value);

static inline bool debug_has(const struct debug_entry *entry, enum debug_attribute attribute)
{
	return entry->present >> attribute & 1;
}

static inline uint64_t debug_number(const struct debug_entry *entry, enum debug_attribute attribute,
				    uint64_t otherwise)
{
	return debug_has(entry, attribute) ? entry->values[attribute].number : otherwise;
}

static inline const char *debug_string(const struct debug_entry *entry,
				       enum debug_attribute attribute)
{
	return debug_has(entry, attribute)
		       ? debug_value_string(entry->unit, entry->values[attribute])
		       : NULL;
}

/* Where an attribute points: the file, or NULL, and the offset in it. */
const struct debug_file *debug_reference(const struct debug_entry *entry,
					 enum debug_attribute attribute, uint64_t *offset);
/* An item of a table of addresses or offsets; UINT64_MAX if there is none. */
uint64_t debug_table_item(const struct debug_unit *unit, enum debug_section section, uint64_t base,
			  uint64_t index);
/* False if the attribute is absent, or is a plain number. */
bool debug_address(const struct debug_entry *entry, enum debug_attribute attribute,
		   uint64_t *address);
