/* Spelling a stack out as steps: the one place where inlining, merging and --max-stack are applied.
 */
#pragma once

#include "query/stack/labels.h"

/* One thread's. Zeroes make it. Only what a stack does not share with the last one is looked up. */
struct speller {
	_Alignas(64) VEC(struct spelled_frame) frames; /* root first */
	VEC(struct fresh_path) fresh;
	VEC(struct step) steps;
	size_t unchanged; /* steps, since the last stack */
	size_t last_skipped;
	uint32_t aside_count;

	/* Merging changes earlier steps, so it keeps what is needed to take a frame back. */
	VEC(struct merge_undo) undo;
	vec_u32 depth_of_identity;
	uint32_t joint; /* the steps before it are another thread's */
};

/* The path that owns it, and the state before it. The last three are set only where they are used.
 */
struct spelled_frame {
	uint32_t owner, steps_before;
	uint32_t aside_before, undo_before, joint_before;
};

struct fresh_path {
	struct index_path path;
	uint32_t number, end;
};

struct merge_undo {
	struct step step; /* that was at `at` */
	uint32_t at;
	uint32_t identity, depth; /* an item of depth_of_identity, unless NO_IDENTITY */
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
