/* The self and total weight of each source line and instruction of some functions. */
#pragma once

#include "query/stack/legend.h"
#include "query/table/tables.h"

/* Replaces the sums by those of the functions, and makes the tables and their listings. */
MUST struct pidx_error *annotations_make(struct tables *tables, struct legend *legend);
