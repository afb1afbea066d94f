/*
 * Identical functions that were folded into one have several symbols, and DWARF describes just one
 * of them. A function with aliases looks the same, but there any symbol fits the description.
 */
#pragma once

#include "symbols/debug_function.h"
#include "symbols/demangle.h"
#include "symbols/symtab.h"

/* For the functions of one unit. The rest starts as zeroes. */
struct folding {
	const struct symtab *symtab;
	struct describer *describer;
	bool by_linker; /* the linker is one that can fold */

	DICT(struct defined_name { uint64_t key; }) defined; /* hashes */
	bool has_listed;
};

void folding_deinit(struct folding *folding);
bool linker_may_fold(const struct elf_file *file);
/* Sets *alias to that of the symbol's aliases which must be shown in its place, or to 0. */
MUST struct pidx_error *folded_alias(struct folding *folding, const struct debug_function *function,
				     const struct symbol *symbol, uint32_t *alias);
