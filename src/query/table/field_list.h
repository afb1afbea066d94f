/* The fields of the selected events, as a table. */
#pragma once

#include "query/model/schema.h"
#include "query/table/blank.h"

/* Adds its columns to the schema. */
MUST struct pidx_error *field_list_make(const struct field_scope *scope, struct schema *schema,
					vec_table *out, struct arena *arena);
