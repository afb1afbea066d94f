/* A copy of /proc/kallsyms. */
#pragma once

#include "base/text.h"
#include "symbols/elf_file.h"
#include "symbols/symtab.h"

struct kernel_symbol {
	uint64_t address;
	uint32_t name; /* its offset in the text */
	uint16_t name_size;
	uint16_t in_module : 1, code : 1;
	uint16_t is_label : 1; /* the assembler's own */
};

struct kallsyms {
	struct bytes text; /* in one of the next two, if it is from a file */
	struct mapped mapped;
	struct text read;
	VEC(struct kernel_symbol) symbols;
	struct mapped cached; /* if they came from the cache, the symbols lie in this */
	bool all_zero;
};

static inline struct bytes kallsyms_name(const struct kallsyms *list,
					 const struct kernel_symbol *symbol)
{
	return (struct bytes){ list->text.data + symbol->name, symbol->name_size };
}

/* `list` starts as zeroes. `cache` is a folder, or NULL. Sets `*cache_grew` if it does. */
MUST struct pidx_error *kallsyms_read(const struct place *place, const char *cache,
				      _Atomic bool *cache_grew, struct kallsyms *list);
/* The text must outlive the list. */
MUST struct pidx_error *kallsyms_parse(struct bytes text, struct kallsyms *list);
void kallsyms_deinit(struct kallsyms *list);
/* The address of one of the kernel's own symbols, or 0. */
uint64_t kallsyms_address(const struct kallsyms *list, const char *name);
/* The table of a module such as "[brd]", or with "" of the kernel. `shift` is added to addresses.
 */
MUST struct pidx_error *kallsyms_table(const struct kallsyms *list, const char *module,
				       uint64_t shift, struct symtab *symtab);
/* Whether the kernel has code there, and kallsyms_excerpt can be used. */
bool kallsyms_can_excerpt(const struct kallsyms *list, uint64_t shift);
/* A table of the kernel that is right at the rising addresses, and at the byte before each. */
MUST struct pidx_error *kallsyms_excerpt(const struct kallsyms *list, uint64_t shift,
					 const vec_u64 *addresses, struct symtab *symtab);
