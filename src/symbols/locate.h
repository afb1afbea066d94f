/* Finding the ELF files of one binary, and refusing those of any other build. */
#pragma once

#include "symbols/standing.h"

/* Each is the first file found that serves the purpose, or NULL. One file may serve several. */
struct located {
	struct elf_file *runtime; /* has the code, and true program headers */
	struct elf_file *symbols; /* has .symtab */
	struct elf_file *dwarf;
	struct candidate best; /* by which the others were chosen; one of them */
};

/* The files still have to be held against the samples, with verdict_reach. */
MUST struct pidx_error *locate(struct finder *finder, const struct binary *binary,
			       const rejections *rejected, struct located *found,
			       struct search_log *log);
/* Finds the file that dwz moved shared debug information to. Sets *out to NULL if there is none. */
MUST struct pidx_error *locate_shared_dwarf(struct finder *finder, const struct elf_file *dwarf,
					    const char *recorded, const char *path,
					    struct build_id id, struct elf_file **out,
					    struct search_log *log);
void located_deinit(struct located *found);
