/* One thread's way from the rows of a block to their keys, and to sums by key. */
#pragma once

#include "query/table/dense_keys.h"

enum {
	BATCH = 64
};

/* Most rows go to a sum that was used a moment ago. Each thread finds those without a probe. */
struct recent_sum {
	struct row_key key;
	struct pidx_weight weight; /* that is not in the sums yet */
	uint32_t shown;
	bool in_base, knows_shown;
};

/* The two sums lie apart, or they would be added as one vector, which waits longer for its store.
 */
struct dense_sum {
	uint64_t samples;
	uint32_t number;
	uint64_t period;
};

/* What one thread keeps from block to block. */
struct grouper {
	/* Where the keys fit a small space: */
	const struct span *threads; /* if not NULL, the groups that rows may be of */
	struct key_space space;
	bool has_space;
	vec_u32 by_number; /* 0 until it is met; then its position in `met`, or its `shown`, plus
			      one */
	VEC(struct dense_sum) met;

	/* For any others: */
	struct recent_sum *recent;
	size_t leaving_count;

	/* These are not cleared. The last three are by picked row. */
	struct row_sum leaving[BATCH]; /* on their way to the sums */
	struct stored_values values;
	struct coded_values coded;
	uint32_t numbers[BLOCK_ROWS]; /* of the keys, or else of the codes */
	uint32_t tuples[BLOCK_ROWS];
	uint64_t addresses[BLOCK_ROWS];
};

/* The worker's grouper, which then has the tuples of the picked rows. */
MUST struct pidx_error *grouper_prepare(const struct grouping *grouping, unsigned worker,
					const struct picked *picked, struct grouper **out);
/* What key_of needs of the picked rows. */
MUST struct pidx_error *grouper_find_leaves(const struct grouping *grouping,
					    const struct picked *picked, struct grouper *own);
/* If the rows' keys fit a small space, puts their numbers there into `out`. `met` starts anew with
 * each space; where it holds sums, they go to `sums` before. */
MUST struct pidx_error *grouper_number(const struct grouping *grouping, const struct picked *picked,
				       struct grouper *own, row_sums *sums, uint32_t *out,
				       bool *fits);
/* Adds the rows to `met`, after their numbers have been put into the grouper's own. */
MUST struct pidx_error *grouper_sum_dense(const struct picked *picked, struct grouper *own);
/* Empties `met`. Unless `sums` is NULL, they get what it held. */
MUST struct pidx_error *grouper_empty_dense(const struct grouping *grouping, struct grouper *own,
					    row_sums *sums);
MUST struct pidx_error *grouper_add_leaving(struct grouper *own, row_sums *sums);
MUST struct pidx_error *row_sums_add(row_sums *sums, const struct row_sum *items, size_t count);

static inline struct pidx_error *grouper_let_leave(struct grouper *own, const struct row_key *key,
						   struct pidx_weight weight, bool in_base,
						   row_sums *sums)
{
	if (!weight.samples)
		return NULL;
	struct row_sum *item = &own->leaving[own->leaving_count++];

	*item = (struct row_sum){ .key = *key };
	*(in_base ? &item->base : &item->weight) = weight;
	return own->leaving_count == BATCH ? grouper_add_leaving(own, sums) : NULL;
}

/* Most groupings are simple, and their loops are compiled apart. */
enum kind {
	SIMPLE,
	GENERAL
};

#define FOR_EACH_KIND static inline __attribute__((always_inline))
#define CALL_FOR_KIND(function, grouping, ...)                                                     \
	(grouping_is_simple(grouping) ? function(grouping, __VA_ARGS__, SIMPLE)                    \
				      : function(grouping, __VA_ARGS__, GENERAL))

FOR_EACH_KIND struct row_key key_of(const struct grouping *grouping, const struct picked *picked,
				    struct grouper *own, size_t i, enum kind kind)
{
	const struct block *block = &picked->block;
	size_t row = picked->rows[i];
	struct row_key key = { .event = (uint32_t)block_at(block, COLUMN_EVENT, row) };

	if (grouping->thread_stands_for.count)
		key.thread = grouping->thread_stands_for.at[block_at(block, COLUMN_THREAD, row)];
	if (kind == SIMPLE && grouping->function_stands_for.count)
		key.function = grouping->codes.list.at[own->numbers[i]].function;
	if (kind == SIMPLE)
		return key;
	if (grouping_needs_codes(grouping))
		row_key_set_code(&key, grouping->codes.list.at[own->numbers[i]]);
	if (grouping->by_cpu)
		key.cpu = (uint32_t)block_at(block, COLUMN_CPU, row);
	if (grouping->time_quantum) {
		uint64_t time = block_at(block, COLUMN_TIME, row);

		key.time =
			time < PIDX_NO_TIME ? time - time % grouping->time_quantum : PIDX_NO_TIME;
	}
	if (grouping->by_address)
		key.address = own->addresses[i];
	if (grouping->tuples)
		key.tuple = own->tuples[i];
	return key;
}

/* Functions alone get neighbouring slots, so that none meet; and so do threads alone. */
static inline size_t slot_of(const struct grouping *grouping, struct row_key key)
{
	uint64_t rest = key.line + (key.event + ((uint64_t)key.cpu << 8)) * 0x1b873593ULL +
			key.address + key.time + key.tuple * 0x2545f491ULL;
	size_t stride = grouping_needs_frames(grouping) ? 0x9e37 : 1;

	return (key.function + key.thread * stride + (size_t)(rest * 0x9e3779b97f4a7c15 >> 40)) &
	       (grouping->recent_count - 1);
}

FOR_EACH_KIND bool holds_key(const struct row_key *held, struct row_key key, enum kind kind)
{
	/* With ==, two members are compared as one through memory, which stalls. */
	return !((held->function ^ key.function) | (held->thread ^ key.thread) |
		 (held->event ^ key.event)) &&
	       (kind != GENERAL || !((held->line ^ key.line) | (held->address ^ key.address) |
				     (held->time ^ key.time) | (held->cpu ^ key.cpu) |
				     (held->file ^ key.file) | (held->tuple ^ key.tuple)));
}
