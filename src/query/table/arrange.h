/* --search and --order-by in a table: its rows are made whole, and then chosen, ordered and cut. */
#pragma once

#include "query/select/functions.h"
#include "query/table/tables.h"

typedef VEC(size_t) vec_size;

/*
 * `matches` is by function, and empty unless the rows are searched by theirs. `numbers` gets, for
 * each place among the rows of all tables, the number of the row that is now there.
 */
MUST struct pidx_error *tables_arrange(struct tables *tables, const struct pidx_report *report,
				       const vec_bool *matches, size_t limit, vec_size *numbers);
