/* What an explorer calls the rows that are shown. */
#pragma once

#include "query/select/exact_names.h"
#include "query/table/tables.h"

/* Gives each row of a function its exact name. */
MUST struct pidx_error *rows_name_functions(struct tables *tables, const struct exact_names *names);
/* Gives each row of a pid or a tid the name under which its main thread, or else any, weighs most.
 */
MUST struct pidx_error *rows_name_threads(struct tables *tables);
