/*
 * A JIT names a function after its place in a script, as in "JS:*hot /app/w.js:12:13". This finds
 * what the functions of a comparison's base are called now that lines have come or gone above them.
 */
#pragma once

#include "base/dict.h"
#include "base/text.h"

struct script_place {
	struct script_place_key {
		uint32_t in_base, path,
			name; /* the last two are strings; no tier is part of the name */
		uint32_t line, column;
	} key;
	uint32_t script;	   /* its path now */
	uint32_t partner_plus_one; /* the same function on the other side */
};

/* Zeroes make it. */
struct script_moves {
	struct strings strings;
	DICT(struct script_place) places;
};

void script_moves_deinit(struct script_moves *moves);
/* For each symbol of each side. Those that name no place are passed over. */
MUST struct pidx_error *script_moves_note(struct script_moves *moves, const char *symbol,
					  bool in_base);
MUST struct pidx_error *script_moves_decide(struct script_moves *moves);
/* Sets `out` to the symbol that one of the base has now, or to one that nothing has. It is left
 * empty if the symbol stays. */
MUST struct pidx_error *script_moves_apply(struct script_moves *moves, const char *symbol,
					   struct text *out);
