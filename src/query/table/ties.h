/* Ordering rows of one weight by their cells, so that the order never depends on the threads. */
#pragma once

#include "base/sort.h"
#include "query/model/keys.h"

/* Zeroes make it, but for its width. */
struct ties {
	size_t width;			/* cells to a row */
	VEC(struct ordered_cell) cells; /* of one row after another */
	vec_keyed order, spare;
};

void ties_deinit(struct ties *ties);
/* Of the rows at two places among the cells. */
int ties_compare(const struct ties *ties, size_t first, size_t second);
/* `rows` are as many as the cells are for, and in their order. Moves only their values. */
MUST struct pidx_error *ties_break(struct ties *ties, struct keyed *rows, size_t count);
