/* The expression of --where, bound to fields and decided for a block's rows at a time. */
#pragma once

#include "query/model/field.h"

struct condition;

/* Even after an error, *out is NULL or to be freed. Adds to `needs` what its fields need. */
MUST struct pidx_error *condition_bind(const struct field_scope *scope, struct condition **out,
				       unsigned *needs);
void condition_free(struct condition *condition);
/* False if the event lacks the fields that a match would take. */
bool condition_may_hold(const struct condition *condition, size_t event);
/* Leaves the picked rows for which it holds. From any thread. */
MUST struct pidx_error *condition_pick(struct condition *condition, struct picked *picked);
