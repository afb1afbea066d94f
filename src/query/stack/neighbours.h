/* --callers and --callees. */
#pragma once

#include "query/stack/legend.h"
#include "query/table/tables.h"

/* Replaces the sums by those of the function's neighbours, and makes the tables and their trees. */
MUST struct pidx_error *neighbours_make(struct tables *tables, struct legend *legend);
