/* How often the instructions of a listing ran and branched. */
#pragma once

#include "branches/marks.h"
#include "query/code/code_listing.h"

/* The one piece of code that holds all marks of a function, or NULL. */
const struct index_code *code_of_marks(const struct code_lister *lister, const branch_marks *marks);
/*
 * `items` are sorted by address. They are all instructions of `code`, and then marks in other
 * builds are left out; or `code` is NULL, and the places of the marks are added to them.
 */
MUST struct pidx_error *branch_counts_add(struct code_lister *lister, const branch_marks *marks,
					  const struct index_code *code, listed_items *items);
