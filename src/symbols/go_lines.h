/* Lines and inlined calls from Go's own table. */
#pragma once

#include "base/arena.h"
#include "symbols/go_table.h"
#include "symbols/line_answer.h"

/* Takes the queries of one function. The answers lie in the arena and in the table's file. */
MUST struct pidx_error *go_lines_answer(const struct go_table *table, struct arena *arena,
					struct line_query *queries, size_t count);
