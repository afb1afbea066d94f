/* Leaving out the stacks that a tree from the leaves would cut at once, before they are read. */
#pragma once

#include "query/stack/stacks.h"
#include "query/table/tables.h"

/* Takes the stacks out of the bins whose last label is below the threshold of every shown row. The
 * labels follow the paths. */
MUST struct pidx_error *light_leaves_drop(struct stacks *stacks, const struct tables *tables);
