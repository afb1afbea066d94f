/* Following the paths through machine code, those with the fewest calls first. */
#pragma once

#include "base/error.h"
#include "unwind/tracker.h"

#include <pthread.h>

/* Machine code in one piece, such as a segment. */
struct code_span {
	const struct arch *arch;
	struct cursor bytes; /* reads in the byte order of instructions */
	uint64_t address;
};

static inline struct cursor code_bytes_at(const struct code_span *code, uint64_t address)
{
	struct cursor bytes = code->bytes;

	cursor_take(&bytes, address - code->address);
	return bytes;
}

enum {
	MOST_TOP_CALLS = 4
};

struct path {
	uint64_t pc;
	uint32_t calls;
	uint32_t doubts; /* those, and on the way to an address each loss of the stack pointer */
	/* The calls that were made with the highest stack pointer. If one of them never returns,
	 * what followed it was other code. */
	struct value top_sp;
	uint32_t top_call_count;	    /* more than the most if they cannot all be named */
	uint64_t top_calls[MOST_TOP_CALLS]; /* their targets */
	struct tracker tracker;
};

/* What a walk is after, and where it may go. */
struct walk_plan {
	uint64_t start;
	bool after_call;	       /* the start is a return address */
	uint64_t goal;		       /* 0 for a return */
	struct address_range function; /* if known. A call at its end does not return */
	uint32_t most_steps;
	bool stops_at_call; /* the first that the function makes ends the whole walk */
	bool stops_at_fork; /* the first call, or branch within the function, counts as the goal */
};

/* What it has met so far. */
struct walk_notes {
	bool sp_varies; /* a loop moves the stack pointer */
	bool halts, stopped_at_call;
	struct value first_call_sp, first_table_sp; /* the second at an indirect jump */
	uint32_t steps;
};

/* One thread's room for one walk at a time, and its cache of instructions. */
struct walker;

/* `lock` is one that all walkers share. */
MUST struct pidx_error *walker_prepare(struct walker **walker, const struct arch *arch,
				       pthread_mutex_t *lock);
void walker_destroy(struct walker *walker);
/* NULL if there is none. Valid until the next use of the walker. */
const struct instruction *walker_instruction(struct walker *walker, const struct code_span *code,
					     uint64_t address);

void walk_begin(struct walker *walker, const struct code_span *code, struct walk_plan plan);
/*
 * The next path that has come to its goal, or NULL. It is valid until the next call. On the way to
 * an address, paths that end in an indirect jump are given as well.
 */
const struct path *walk_next(struct walker *walker);
const struct walk_notes *walk_notes(const struct walker *walker);
struct origins *walk_origins(struct walker *walker);
