/* The lines and inlined calls that earlier builds have found in a binary, kept in the symbol cache.
 */
#pragma once

#include "symbols/cache.h"
#include "symbols/line_answer.h"

/* Zeroes make an empty one. */
struct known_lines {
	VEC(struct line_query) answers; /* by address */
	VEC(struct inlined_call) calls;
	struct mapped backing; /* of their names */
};

/* Stays empty if there is no sound entry. */
MUST struct pidx_error *known_lines_load(const char *folder, const struct cache_key *key,
					 struct known_lines *known);
/* Stores the known answers together with fresh ones. */
MUST struct pidx_error *known_lines_store(const char *folder, const struct cache_key *key,
					  const char *label, const struct known_lines *known,
					  const struct line_query *fresh, size_t count);
void known_lines_deinit(struct known_lines *known);

/* NULL if the address has not been asked about. */
static inline const struct line_query *known_lines_find(const struct known_lines *known,
							uint64_t address)
{
	size_t at = COUNT_BEFORE(known->answers.at, known->answers.count, answer,
				 answer->address < address);

	return at < known->answers.count && known->answers.at[at].address == address
		       ? &known->answers.at[at]
		       : NULL;
}
