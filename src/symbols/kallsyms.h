/* A copy of /proc/kallsyms. */
#pragma once

#include "base/text.h"
#include "symbols/elf_file.h"
#include "symbols/symtab.h"

struct kernel_symbol {
	uint64_t address;
	uint32_t name, module; /* offsets in the text; the module is 0 for the kernel itself */
	uint16_t name_size, module_size;
	bool code;
};

struct kallsyms {
	struct text text;
	VEC(struct kernel_symbol) symbols;
	bool all_zero;
};

/* `list` starts as zeroes. */
MUST struct pidx_error *kallsyms_read(const struct place *place, struct kallsyms *list);
MUST struct pidx_error *kallsyms_parse(struct kallsyms *list);
void kallsyms_deinit(struct kallsyms *list);
/* The address of one of the kernel's own symbols, or 0. */
uint64_t kallsyms_address(const struct kallsyms *list, const char *name);
/* The table of a module such as "[brd]", or with "" of the kernel. `shift` is added to addresses.
 */
MUST struct pidx_error *kallsyms_table(const struct kallsyms *list, const char *module,
				       uint64_t shift, struct symtab *symtab);
