/* The frames, threads and stacks that the samples were resolved to. */
#pragma once

#include "build/run.h"
#include "build/shared_set.h"
#include "build/stack_tree.h"
#include "unwind/rulebook.h"

/* What resolving leaves behind. It is large, and starts as zeroes. */
struct resolved {
	struct shared_set frames;    /* offset; binary; the JIT code load above the FRAME_* flags */
	struct shared_set threads;   /* comm; pid; tid */
	struct shared_set dead_ends; /* offset; binary: sampled, and its rule led to no caller */
	struct stack_tree stacks;
	struct branch_set branches;
	frame_totals frame_totals; /* in parts: a key may come more than once */
	struct leaf_totals leaves;
	struct time_span times;
	uint64_t samples;
	uint64_t malformed, of_unknown_event, ends[STACK_ENDS];
	bool has_cpu;
};

void resolved_deinit(struct resolved *resolved);
