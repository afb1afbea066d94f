/* Source lines and inlined calls, from DWARF or Go's table, for a batch of addresses at a time. */
#pragma once

#include "base/crew.h"
#include "symbols/go_table.h"
#include "symbols/line_answer.h"
#include "symbols/split_dwarf.h"

struct unit_range {
	uint64_t start, end, unit;
};

/* The debug information of one binary, which threads share. Zeroes make one that has none. */
struct line_source {
	struct debug_file main, shared;
	struct go_table go;
	struct split_files split;
	VEC(struct unit_range) unit_ranges;
	const struct symtab *symtab;
	bool linker_may_fold;
	uint64_t stamp; /* changes with the files; 0 if there are none */

	struct elf_file *shared_file, *images[2];
	bool has_dwarf, has_tried_dwarf;
	bool unread; /* it has, but that could not be unpacked */
};

/* Finds the files, and sets the stamp if there are any. */
MUST struct pidx_error *line_source_find(struct finder *finder, const struct object *object,
					 struct search_log *log, struct line_source *source);
/* The long part of opening. It may come first, while the symbols are being read. */
MUST struct pidx_error *line_source_unpack(const struct object *object, struct jobs jobs,
					   struct search_log *log, struct line_source *source);
MUST struct pidx_error *line_source_open(const struct object *object, struct jobs jobs,
					 struct search_log *log, struct line_source *source);
void line_source_close(struct line_source *source);

/* For line_source_open. */
MUST struct pidx_error *lines_list_unit_ranges(struct line_source *source);
/* Sorted and apart. No address outside these has a unit. */
MUST struct pidx_error *lines_find_coverage(const struct line_source *source, covered_ranges *out);
/* The keys are rising addresses. Replaces each by the `unit` of a query for it. */
MUST struct pidx_error *lines_find_units(const struct line_source *source, vec_keyed *addresses);
/* For queries of one unit, sorted by address. The answers lie in the arena and in the source. */
MUST struct pidx_error *lines_answer(struct line_source *source, struct arena *arena,
				     struct line_query *queries, size_t count);

/* A Go function stands for a unit, as its address plus this. */
#define GO_UNIT (1ULL << 63)
