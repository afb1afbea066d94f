/* The split unit of a skeleton, within a .dwo file or a .dwp package of them. */
#pragma once

#include "symbols/debug_info.h"
#include "symbols/symtab.h"

/* Zeroes make a closed one. */
struct split_file {
	struct elf_file *file, *image;
	struct debug_file sections;
};

MUST struct pidx_error *split_file_open(const struct place *place, struct split_file *split);
void split_file_close(struct split_file *split);

/* Zeroes make a closed one. */
struct split_unit {
	struct debug_unit unit;
	struct debug_file sections; /* its parts of the split file's, and the binary's addresses */
	struct split_file own;	    /* its file, unless other units share that */
};

/* `out` may have been tried before. It is not found if its functions are not the symbols'. */
MUST struct pidx_error *split_unit_open(const struct debug_file *file,
					const struct debug_unit *skeleton,
					const struct symtab *symtab, struct split_unit *out,
					bool *found);
void split_unit_deinit(struct split_unit *split);
