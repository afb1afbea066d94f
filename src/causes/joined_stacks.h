/*
 * Stacks that go on from one thread into another: `…;wait;--;holder;…;unlock`. Each is an earlier
 * one and a piece: a name and the frames of a recorded stack. The `--` and the names are frames of
 * their own, so every view shows them as it shows functions.
 */
#pragma once

#include "causes/added_frames.h"

#define NO_STACK UINT32_MAX

enum {
	MOST_PIECES = 16 /* of a longer chain, those before the last become one `[...]` */
};

struct stack_piece {
	uint32_t outer; /* the joined stack that it goes on from; or NO_STACK, and then no name */
	uint32_t name;	/* see added_frames.h */
	uint32_t stack; /* of the index, or NO_STACK */
};

struct joined_stack {
	struct stack_piece key;
	uint32_t pieces;
};

/* Zeroes make an empty one. The number of an entry is that of its stack. */
typedef DICT(struct joined_stack) joined_stacks;

MUST struct pidx_error *joined_stacks_add(joined_stacks *stacks, struct stack_piece piece,
					  uint32_t *out);
/* Replaces all stacks of `derived`. The pieces are of `origin`, whose frames it has. */
MUST struct pidx_error *joined_stacks_install(const joined_stacks *stacks,
					      struct pidx_index *origin,
					      struct pidx_index *derived);
