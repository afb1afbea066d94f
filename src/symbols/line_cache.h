/* The lines and inlined calls that earlier builds have found in a binary, kept in the symbol cache.
 */
#pragma once

#include "symbols/cache.h"
#include "symbols/line_answer.h"

/* Zeroes make an empty one. */
struct known_lines {
	bool is_stored;
	covered_ranges coverage;	/* the addresses outside these have no answers */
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

/* Where the last search ended. Rising addresses are found soonest. Zeroes are the start. */
struct known_position {
	size_t range, answer;
};

bool known_lines_cover(const struct known_lines *known, uint64_t address,
		       struct known_position *position);
/* NULL if the address has not been asked about. */
const struct line_query *known_lines_find(const struct known_lines *known, uint64_t address,
					  struct known_position *position);
