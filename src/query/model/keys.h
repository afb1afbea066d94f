/* The fields that tell a table's rows apart. */
#pragma once

#include "query/model/field.h"

/*
 * Those with a member in struct pidx_row are grouped by fast paths, and the plan lists them. The
 * values of the others make a tuple, and a row's `values`.
 */
struct keys {
	vec_field fields;
	size_t in_tuple; /* how many of them */
	unsigned needs;
};

/* A cell as it is ordered: by its string, which is NULL and last if it is missing, and its number.
 */
struct ordered_cell {
	const char *string;
	uint64_t number;
};

static inline struct ordered_cell ordered_number(uint64_t number)
{
	return (struct ordered_cell){ "", number };
}

/* `keys` starts as zeroes. Binds the plan's list of keys, and tells it of those with fast paths. */
MUST struct pidx_error *keys_bind(struct keys *keys, const struct field_scope *scope,
				  struct plan *plan);
/* Fills one for each key. */
void keys_order(const struct keys *keys, const struct pidx_row *row, struct ordered_cell *out);

static inline void keys_deinit(struct keys *keys)
{
	vec_deinit(&keys->fields);
}
