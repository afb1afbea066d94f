/* Which binaries that only one side of a comparison has are one program under two names. */
#pragma once

#include "identity/match.h"

struct binary_name {
	uint32_t key;
	uint32_t build_id; /* of one of them */
	uint32_t renamed_to;
	uint64_t weight; /* of its functions, as evidence */
	bool in_base, in_rest, is_taken;
	bool is_jit; /* it is named after its process, so a new name is no sign of another program
		      */
};

struct function_of_binary {
	struct {
		uint32_t binary, stem;
	} key;
	uint32_t weight;
};

/* Zeroes make it. All names are strings of the joined index. */
struct renames {
	DICT(struct binary_name) names;
	DICT(struct function_of_binary) functions;
};

void renames_deinit(struct renames *renames);
/* `symbol` is the text of the function's, or NULL if it has no name. */
MUST struct pidx_error *renames_note(struct renames *renames, const struct identity *function,
				     const char *symbol, bool is_jit, bool in_base);
/* Pairs those of one build, and then those that share over a third of their functions. */
MUST struct pidx_error *renames_decide(struct renames *renames);
/* The name that a binary of the base has now. */
uint32_t renames_apply(const struct renames *renames, uint32_t name);
