/* One thread's way from the places of a chain to a node of the shared stack tree. */
#pragma once

#include "build/chain.h"
#include "build/resolve.h"

enum {
	FRAME_CACHE_BITS = 14
};

/* What a sampled thread could see, and its last stack, which the next mostly shares at the root. */
struct task {
	int32_t pid, tid;
	struct period valid;
	uint32_t thread;
	struct address_space user, kernel;
	const struct arch *arch;
	uint64_t arch_chosen_for; /* one more than the ABI of the registers; 0 if none is chosen */
	sites last_sites;	  /* leaf first */
	VEC(struct stack_step) last_steps; /* root first */
};

struct cached_frame {
	uint64_t address, tag;
	uint32_t frame, mapping;
};

struct frame_maker {
	const struct timeline *timeline;
	struct resolved *shared;
	struct stack_room room;
	uint32_t aside_frame, repeat_frame;
	struct cached_frame cache[1 << FRAME_CACHE_BITS];
};

MUST struct pidx_error *frame_maker_init(struct frame_maker *maker, const struct timeline *timeline,
					 struct resolved *shared);
void task_deinit(struct task *task);

/* Sets the row's stack, frame, mapping and aside. `chain` is left with other contents. */
MUST struct pidx_error *frames_intern(struct frame_maker *maker, struct task *task, sites *chain,
				      vec_u64 *aside, struct row *row);
