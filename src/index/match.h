/* Which functions of several indexes are the same, although their binaries may have been rebuilt.
 */
#pragma once

#include "base/dict.h"

#define UNMATCHED UINT32_MAX

/* All but the last three members are strings, of which the empty one is not known. */
struct identity {
	uint32_t binary, build_id, file;
	uint32_t symbol, stem; /* the stem is what a rebuild leaves of the symbol */
	uint32_t inlined;
	uint64_t address;
	uint32_t number; /* among the functions of all indexes, or UNMATCHED */
};

typedef VEC(struct identity) identities;

struct build_of_function {
	struct {
		uint32_t number, build_id;
	} key;
};

/* Zeroes make it. */
struct matcher {
	identities known;
	DICT(struct build_of_function) builds;
	VEC(bool) taken; /* by number: the index in hand has it */
};

void matcher_deinit(struct matcher *matcher);
/* Numbers those of an index's unmatched functions that an earlier index has too. */
MUST struct pidx_error *matcher_match(struct matcher *matcher, identities *own);
/* Gives the rest the next numbers, in their order, and turns to the next index. */
MUST struct pidx_error *matcher_learn(struct matcher *matcher, identities *own);
