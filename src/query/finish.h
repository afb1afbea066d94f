/* What is done to a whole report for --search, --order-by and exact names. */
#pragma once

#include "query/report.h"

/* After it is published. `limit` is the query's own, which an arranged table was made without. */
MUST struct pidx_error *report_finish(struct report *report, size_t limit);
