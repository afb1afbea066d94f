/* What DWARF says of a function, gathered from the entries that its own refers to. */
#pragma once

#include "symbols/line_answer.h"
#include "symbols/line_table.h"

struct debug_function {
	const char *name, *linkage_name; /* NULL if it has none. They lie in the debug files */
	struct source_place declared;
};

/* Follows references from the entries of one unit. The rest starts as zeroes. */
struct describer {
	struct debug_unit *unit;
	struct line_table *table; /* which numbers the unit's files */
	struct arena *arena;
	DICT(struct other_unit) others;
};

void describer_deinit(struct describer *describer);

enum description {
	DESCRIBE_NAMES, /* and the declaration of a function without a linkage name */
	DESCRIBE_ALL
};

MUST struct pidx_error *describe_function(struct describer *describer, uint64_t offset,
					  enum description description,
					  struct debug_function *function);
/* Whether the symbol is the function's, or that of a part or clone of it. */
bool function_has_symbol(const struct debug_function *function, const char *symbol);
