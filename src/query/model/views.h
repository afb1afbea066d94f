/* Choosing a query's view, and refusing the options that do not go with it. */
#pragma once

#include "query/plan.h"

/* After plan_parse. */
MUST struct pidx_error *views_choose(struct plan *plan, const struct pidx_query *query);
/* Once it is known whether the index has a base to compare with. */
MUST struct pidx_error *views_compare(struct plan *plan, bool compares);
