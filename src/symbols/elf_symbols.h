/* The names of code in ELF files. */
#pragma once

#include "base/crew.h"
#include "symbols/elf_file.h"
#include "symbols/symtab.h"

/* Sets only the string tables, as reading does. */
void elf_symbols_use_strings(const struct elf_file *runtime, const struct elf_file *full,
			     struct symtab *symtab);

/*
 * Reads .symtab from `full`, or else MiniDebugInfo from `runtime`; then .dynsym, Go's table and
 * the PLT stubs from `runtime`. Either may be NULL. In a relocatable file, addresses are file
 * offsets.
 */
MUST struct pidx_error *elf_symbols_read(const struct elf_file *runtime,
					 const struct elf_file *full, struct jobs jobs,
					 struct symtab *symtab);

/* The same tables' symbols of data too, without the stubs. */
MUST struct pidx_error *elf_variables_read(const struct elf_file *runtime,
					   const struct elf_file *full, struct symtab *symtab);

/* Of any symbol in .symtab, also one of data. 0 if there is none. */
uint64_t elf_symbol_address(const struct elf_file *file, const char *name);

/* Adds a symbol NAME@plt for each stub. */
MUST struct pidx_error *plt_symbols_add(const struct elf_file *file, struct symtab *symtab,
					raw_symbols *raw);
