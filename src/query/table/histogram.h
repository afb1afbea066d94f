/* The distribution of a numeric field: a table for each event, with a row for each range. */
#pragma once

#include "query/model/schema.h"
#include "query/table/blank.h"

/* Adds the keys to the schema. `wholes` are by event. */
MUST struct pidx_error *histogram_make(const struct selection *selection,
				       const struct pidx_weight *wholes, struct schema *schema,
				       vec_table *out, struct arena *arena);
