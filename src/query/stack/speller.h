/* Spelling a stack out as steps: the one place where inlining, merging and --max-stack are applied.
 */
#pragma once

#include "query/stack/labels.h"

/* One thread's. Zeroes make it. Only what a stack does not share with the last one is looked up. */
struct speller {
	_Alignas(64) VEC(struct held_path) held; /* root first */
	VEC(struct fresh_path) fresh;
	VEC(struct spelled_frame) frames;
	VEC(struct step) steps;
	vec_u32 depth_of_identity;
	size_t last_skipped;
	uint32_t aside_count;
};

/* The frames before `end` that no earlier path of the list holds are this one's own. */
struct held_path {
	uint32_t number, end;
};

struct fresh_path {
	struct held_path held;
	struct index_path path;
};

struct spelled_frame {
	uint32_t frame, steps_before, aside_before;
};

/* Root first. Valid until the next stack is spelled. */
struct spelling {
	const struct step *steps;
	size_t count;
	size_t kept; /* at least these first steps are as in the speller's last stack */
};

void speller_deinit(struct speller *speller);
/* Where the labels number them, the step for a sample's nth address aside is the legend's first
 * label of an address, plus n. */
MUST struct pidx_error *speller_spell(struct speller *speller, const struct labels *labels,
				      uint32_t path, struct spelling *out);
