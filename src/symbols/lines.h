/* Source lines and inlined calls, from DWARF or Go's table, for a batch of addresses at a time. */
#pragma once

#include "symbols/go_table.h"
#include "symbols/line_answer.h"
#include "symbols/split_dwarf.h"

/* The debug information of one binary, which threads share. Zeroes make one that has none. */
struct line_source {
	struct debug_file main, shared;
	struct go_table go;
	struct split_files split;
	const struct symtab *symtab;
	bool linker_may_fold;
	uint64_t stamp; /* changes with the files; 0 if there are none */

	struct elf_file *shared_file, *images[2];
	bool has_dwarf;
	bool unread; /* it has, but that could not be unpacked */
};

/* Finds the files, and sets the stamp if there are any. Then line_source_open reads them. */
MUST struct pidx_error *line_source_find(struct finder *finder, struct object *object,
					 struct line_source *source);
MUST struct pidx_error *line_source_open(struct object *object, struct line_source *source);
void line_source_close(struct line_source *source);

/* Both take queries that are sorted by address. The second takes those of one unit. */
MUST struct pidx_error *lines_find_units(const struct line_source *source,
					 struct line_query *queries, size_t count);
/* The answers lie in the arena and in the source. */
MUST struct pidx_error *lines_answer(struct line_source *source, struct arena *arena,
				     struct line_query *queries, size_t count);

/* A Go function stands for a unit, as its address plus this. */
#define GO_UNIT (1ULL << 63)
