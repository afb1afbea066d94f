/* Turning the samples of a recording into rows of the index, chunk by chunk and in parallel. */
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
	frame_totals frame_totals; /* in parts: a key may come more than once */
	VEC(struct sampled) sampled_in;
	struct time_span times;
	uint64_t samples;
	uint64_t malformed, of_unknown_event, ends[STACK_ENDS];
	bool has_cpu;
};

MUST struct pidx_error *resolve_samples(const struct recording *recording,
					struct unwind_world *world, struct field_plan *fields,
					struct index_writer *writer, unsigned jobs,
					struct resolved *out);
void resolved_deinit(struct resolved *resolved);
