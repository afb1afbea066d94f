/*
 * One thread's way from the places of chains to their stacks. Each step is a lookup in a table that
 * is larger than the cache, so samples wait in a batch, and each step is fetched ahead for all.
 */
#pragma once

#include "build/chain.h"
#include "build/resolved.h"

enum {
	FRAME_CACHE_BITS = 14,
	LONE_CACHE_BITS = 12,
	TAG_SPACE_SHIFT = 1,
	TAG_VERSION_SHIFT = 4
};

/* Of the stack up to one of its frames. */
struct task_prefix {
	uint32_t hash;
	uint16_t aside_count;
	uint16_t ends_unmapped; /* at the last of the addresses aside */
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

	/* Root first. These catch up when the batch is flushed. */
	VEC(struct task_prefix) prefixes;
	VEC(const struct stack *) owners;
	vec_u64 aside;
};

struct cached_frame {
	uint64_t address, tag;
	uint32_t frame, mapping; /* the frame is 0 where nothing is mapped */
};

/* A sample without callers needs no more than this. */
struct lone_frame {
	struct cached_frame cached;
	uint32_t stack_plus_one;
};

struct waiting_sample {
	struct task *task;
	struct address_space user, kernel;
	uint32_t shared, count; /* frames; the others are among the batch's places */
	uint32_t first_row, end_row;
};

/* A place that is not in the cache. */
struct missed_place {
	struct shared_key key;
	uint32_t place, sample;
};

struct frame_maker {
	const struct timeline *timeline;
	struct objects *objects;
	struct resolved *shared;
	struct run *run;
	struct stack_room room;
	uint32_t aside_frame, repeat_frame;

	VEC(struct waiting_sample) samples;
	VEC(struct cached_frame) places; /* of all samples, root first */
	VEC(struct missed_place) missed;
	VEC(struct stack_step) steps; /* for each place */
	struct cached_frame cache[1 << FRAME_CACHE_BITS];
	struct lone_frame lone[1 << LONE_CACHE_BITS];
};

/* `maker` starts as zeroes. */
MUST struct pidx_error *frame_maker_init(struct frame_maker *maker, const struct timeline *timeline,
					 struct resolved *shared, struct run *run);
void frame_maker_deinit(struct frame_maker *maker);
void task_deinit(struct task *task);

/*
 * The run's rows from `first_row` on get the chain's stack, frame, mapping and aside, at the latest
 * in frames_flush. `chain` is left with other contents.
 */
MUST struct pidx_error *frames_add(struct frame_maker *maker, struct task *task, sites *chain,
				   size_t first_row);
MUST struct pidx_error *frames_flush(struct frame_maker *maker);
/* The frame of one place that is on no stack, at once and without the cache. */
MUST struct pidx_error *frames_find(struct frame_maker *maker, const struct task *task,
				    struct site site, uint32_t *frame);

/* All but its address that a site's frame depends on. The arguments are versions of mappings. */
static inline uint64_t frame_tag(uint32_t user, uint32_t kernel, const struct site *site)
{
	return (uint64_t)(site->space == SPACE_KERNEL ? kernel : user) << TAG_VERSION_SHIFT |
	       site->space << TAG_SPACE_SHIFT | site->is_return;
}

static inline size_t frame_hash(uint64_t address, uint64_t tag, unsigned bits)
{
	return (size_t)(((address + tag) * 0x9e3779b97f4a7c15) >> (64 - bits));
}

/* What a recent chain of only that site came to, or NULL. */
static inline const struct lone_frame *frames_find_lone(const struct frame_maker *maker,
							const struct task *task, struct site site)
{
	uint64_t tag = frame_tag(task->user.version, task->kernel.version, &site);
	const struct lone_frame *lone =
		&maker->lone[frame_hash(site.address, tag, LONE_CACHE_BITS)];

	return lone->cached.address == site.address && lone->cached.tag == tag &&
			       lone->stack_plus_one
		       ? lone
		       : NULL;
}
