/* Numbering what the keys make of the samples' leaves: a function, a file and a line. */
#pragma once

#include "query/table/grouping.h"

/* Fills the grouping's codes, once its functions are grouped. */
MUST struct pidx_error *codes_make(struct grouping *grouping);
/* The number of each picked row's code. */
MUST struct pidx_error *codes_find(const struct grouping *grouping, const struct picked *picked,
				   uint32_t *numbers);

static inline void codes_set_key(const struct grouping *grouping, uint32_t number,
				 struct row_key *key)
{
	key->function = grouping->codes.at[number].function;
	key->file = grouping->codes.at[number].file;
	key->line = grouping->codes.at[number].line;
}
