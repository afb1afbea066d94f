/* The tables of a joined index, while they are made. */
#pragma once

#include "identity/match.h"
#include "identity/renames.h"
#include "identity/script_moves.h"
#include "index/reader.h"

/* A function that a JIT has compiled, perhaps several times. */
struct compiled {
	struct {
		uint32_t binary, symbol;
	} key;
	uint32_t number_plus_one;
};

struct joiner {
	struct pidx_index *joined;
	struct strings strings;
	/* Some that were copied lately. Neighbouring items name the same ones again and again. */
	struct moved_string {
		const char *string;
		uint32_t offset;
	} moved[512];
	VEC(char) arrays[ARRAYS];
	struct matcher matcher;
	struct renames renames;
	struct script_moves moves;
	DICT(struct compiled) compiled;

	/* Of the part in hand. */
	struct index_part *part;
	uint32_t firsts[ARRAYS];
	identities functions;
};

static inline uint32_t length_of(const struct joiner *joiner, enum index_array array)
{
	return (uint32_t)(joiner->arrays[array].count / index_arrays[array].item_size);
}

static inline void *item_at(const struct joiner *joiner, enum index_array array, size_t number)
{
	return joiner->arrays[array].at + number * index_arrays[array].item_size;
}

/* Turns a reference of the part in hand into one of the joined tables. */
MUST struct pidx_error *joiner_renumber(struct joiner *joiner, enum index_array target,
					uint32_t *number);
/* Appends a copy of an item of that part, with such references. */
MUST struct pidx_error *joiner_copy_item(struct joiner *joiner, enum index_array array,
					 size_t number);

/* These go by the part in hand. */
MUST struct pidx_error *join_events(struct joiner *joiner);
/* Sets the joiner's functions, with the part's own names of binaries. */
MUST struct pidx_error *join_identify_functions(struct joiner *joiner);
/* After its binaries. */
MUST struct pidx_error *join_functions(struct joiner *joiner);
/* After all parts. */
MUST struct pidx_error *join_relate_functions(struct joiner *joiner);

/* In a comparison, the files of `perf inject --jit`, one for each compilation, become their
 * process's JIT code. The binary's strings are the joiner's. */
MUST struct pidx_error *join_gather_injected(struct joiner *joiner, struct index_binary *binary);
static inline bool joiner_is_jit(const struct joiner *joiner, uint32_t binary_name)
{
	return starts_with(strings_at(&joiner->strings, binary_name), "[JIT] ");
}

/* In a comparison: before any part is joined. */
MUST struct pidx_error *join_find_renames(struct joiner *joiner);
/* Gives the base's binaries, threads and sources the names that they have now. */
MUST struct pidx_error *join_follow_renames(struct joiner *joiner);
MUST struct pidx_error *join_follow_sources(struct joiner *joiner);
