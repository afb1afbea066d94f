/* Spelling a stack out as steps: the one place where inlining, merging and --max-stack are applied.
 */
#pragma once

#include "query/labels.h"

/* One thread's. Zeroes make it. A stack mostly shares its root side with the last one spelled. */
struct speller {
	_Alignas(64) VEC(struct spelled_node) nodes; /* root first */
	VEC(struct spelled_node) fresh;
	VEC(struct step) steps;
	vec_u32 depth_of_identity;
	bool steps_are_plain;
};

struct spelled_node {
	uint32_t number, frame, steps_before;
};

/* Root first. Valid until the next stack is spelled. */
struct spelling {
	const struct step *steps;
	size_t count;
};

void speller_deinit(struct speller *speller);
/* `aside` is NULL, or a count and then the sample's addresses aside, which the report lists. */
MUST struct pidx_error *speller_spell(struct speller *speller, const struct report *report,
				      const struct labels *labels, uint32_t stack,
				      const uint64_t *aside, struct spelling *out);
/* Appends a row's addresses aside, after their count. Appends nothing if it has none. */
MUST struct pidx_error *speller_copy_aside(struct pidx_index *index, const struct block *block,
					   size_t row, vec_u64 *out);
/* Lists the addresses in the report, which gives them labels. */
MUST struct pidx_error *speller_list_aside(struct report *report, const vec_u64 *aside);
