/* A copy of /proc/kallsyms. */
#pragma once

#include "base/text.h"
#include "symbols/elf_file.h"
#include "symbols/symtab.h"

struct kernel_symbol {
	uint64_t address;
	uint32_t name; /* its offset in the text */
	uint16_t name_size;
	bool in_module, code;
};

struct kallsyms {
	struct bytes text; /* in one of the next two, if it is from a file */
	struct mapped mapped;
	struct text read;
	VEC(struct kernel_symbol) symbols;
	bool all_zero;
};

static inline struct bytes kallsyms_name(const struct kallsyms *list,
					 const struct kernel_symbol *symbol)
{
	return (struct bytes){ list->text.data + symbol->name, symbol->name_size };
}

/* `list` starts as zeroes. */
MUST struct pidx_error *kallsyms_read(const struct place *place, struct kallsyms *list);
/* The text must outlive the list. */
MUST struct pidx_error *kallsyms_parse(struct bytes text, struct kallsyms *list);
void kallsyms_deinit(struct kallsyms *list);
/* The address of one of the kernel's own symbols, or 0. */
uint64_t kallsyms_address(const struct kallsyms *list, const char *name);
/* The table of a module such as "[brd]", or with "" of the kernel. `shift` is added to addresses.
 */
MUST struct pidx_error *kallsyms_table(const struct kallsyms *list, const char *module,
				       uint64_t shift, struct symtab *symtab);
