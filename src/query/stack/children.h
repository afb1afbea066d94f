/* --children: the total of each row, and a tree under it. */
#pragma once

#include "query/stack/step_rows.h"

/* Before the tables are made: gives them their totals. In a comparison those replace the sums. */
MUST struct pidx_error *children_add(struct tables *tables, struct legend *legend);
/* The same from stacks that are gathered already. */
MUST struct pidx_error *children_count(struct step_rows *rows, struct tables *tables);
/* Makes the tables too. */
MUST struct pidx_error *children_trees_make(struct tables *tables, struct legend *legend);
