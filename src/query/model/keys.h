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

/* `keys` starts as zeroes. Binds the plan's list of keys, and tells it of those with fast paths. */
MUST struct pidx_error *keys_bind(struct keys *keys, const struct field_scope *scope,
				  struct plan *plan);
/* The order of two rows by their keys. */
int keys_compare(const struct keys *keys, const struct pidx_row *a, const struct pidx_row *b);

static inline void keys_deinit(struct keys *keys)
{
	vec_deinit(&keys->fields);
}
