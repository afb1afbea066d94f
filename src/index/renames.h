/* The binaries that only one side of a comparison has, and which of them are one, renamed. */
#pragma once

#include "base/dict.h"

struct binary_name {
	uint32_t key;
	uint32_t build_id, functions; /* of one of them; how many named ones were sampled */
	uint32_t renamed_to;
	bool in_base, in_rest, is_taken;
};

struct shared_functions {
	struct {
		uint32_t before, after;
	} key;
	uint32_t count;
};

/* Zeroes make it. Names and build-ids are strings of the joined index. */
struct renames {
	DICT(struct binary_name) names;
	DICT(struct shared_functions) shared;
};

void renames_deinit(struct renames *renames);
MUST struct pidx_error *renames_note(struct renames *renames, uint32_t name, uint32_t build_id,
				     uint32_t functions, bool in_base);
bool renames_is_one_sided(const struct renames *renames, uint32_t name);
/* A function of the base's binary `before` is one of the binary `after`. */
MUST struct pidx_error *renames_add_shared(struct renames *renames, uint32_t before,
					   uint32_t after);
/* Pairs those of one build, and then those that share over a third of their functions. */
void renames_decide(struct renames *renames);
/* The name that a binary of the base has now. */
uint32_t renames_apply(const struct renames *renames, uint32_t name);
