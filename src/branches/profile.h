/* The counts of one binary's branches and straight runs, as an optimiser wants them. */
#pragma once

#include "query/table/tables.h"

/* Before the tables: makes the one that says which event is used, and then the profile. */
MUST struct pidx_error *code_profile_make(struct tables *tables, struct selection *selection,
					  struct text *notes, const struct pidx_code_profile **out);
