/* Which functions of several indexes are the same, although their binaries may have been rebuilt.
 */
#pragma once

#include "base/dict.h"

#define UNMATCHED UINT32_MAX

/* The first five members are strings, of which the empty one is not known. */
struct identity {
	uint32_t binary, build_id, file;
	uint32_t symbol, stem;	/* the stem is what a rebuild leaves of the symbol */
	uint32_t inlined, line; /* where an inlined one is declared, or 0 */
	uint64_t address;
	uint32_t number; /* among the functions of all indexes, or UNMATCHED */
};

typedef VEC(struct identity) identities;

struct build_of_function {
	struct {
		uint32_t number, build_id;
	} key;
};

struct known_binary {
	uint32_t key;
	identities known;
	uint32_t last_index; /* that has it, from 1 */
};

/* A function of these was matched although its symbol has changed. */
struct guess {
	struct guess_key {
		uint32_t binary, stem, inlined;
	} key;
	uint32_t number;
};

/* Zeroes make it. */
struct matcher {
	DICT(struct known_binary) binaries;
	DICT(struct build_of_function) builds;
	DICT(struct guess) guesses;
	uint32_t index;	      /* the one in hand, from 1 */
	vec_u32 own_binaries; /* its places in `binaries` */
	vec_u32 last_index;   /* by function number: the last that has it */
};

void matcher_deinit(struct matcher *matcher);
/* Numbers the functions of the next index. Those that no earlier one has get new numbers in turn.
 */
MUST struct pidx_error *matcher_number(struct matcher *matcher, identities *own);
/* NULL if all matches of the function's stem were sure. */
const struct guess *matcher_guess(const struct matcher *matcher, const struct identity *function);
