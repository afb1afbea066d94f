/*
 * The samples that one thread has resolved. They are sorted by pid and written out in
 * runs, so memory does not grow with the recording, and no step has to see all samples.
 */
#pragma once

#include "build/branch_rows.h"
#include "build/field_rows.h"
#include "build/leaf_totals.h"
#include "build/pid_order.h"
#include "rows/block_rows.h"

struct row {
	uint64_t time, period;
	uint32_t stack, frame; /* the frame of the leaf */
	uint32_t thread, mapping, order;
	uint32_t aside; /* where its addresses are in the run */
	int32_t pid, cpu;
	uint16_t event, aside_count;
	uint8_t mode, end;
};

struct stack_total {
	struct {
		uint32_t stack, thread;
		uint16_t event;
		uint8_t mode, end;
	} key;
	struct pidx_weight weight;
};

/* Of the samples that have a time. */
struct time_span {
	uint64_t first, last;
	bool has_any;
};

static inline void time_span_add(struct time_span *span, struct time_span more)
{
	if (more.has_any && (!span->has_any || more.first < span->first))
		span->first = more.first;
	if (more.last > span->last)
		span->last = more.last;
	span->has_any |= more.has_any;
}

/* Zeroes but for the writer, and what the fields, the branches and the leaves need. */
struct run {
	struct index_writer *writer;
	size_t limit; /* of rows, from which on it is to be flushed */
	VEC(struct row) rows;
	struct pid_order order;
	vec_u64 aside;
	struct field_rows fields;
	struct branch_rows branches;

	/* What remains of the samples that have been written. */
	struct leaf_counter leaves;
	struct time_span times;
	uint64_t samples;
	bool has_cpu;

	vec_u32 frames; /* the leaves of the block in hand */
	DICT(struct stack_total) stack_totals;
	struct block_rows *block;
	vec_u8 encoded[HALVES];
};

/* Adds a row, which the caller fills. */
static inline MUST struct pidx_error *run_add(struct run *run, int32_t pid, struct row **out)
{
	TRY(pid_order_add(&run->order, pid));
	TRY(vec_reserve(&run->rows, 1));
	*out = &run->rows.at[run->rows.count++];
	return NULL;
}

/* Sets the limit for a thread that will resolve about so many samples, and makes room for a run. */
MUST struct pidx_error *run_expect(struct run *run, uint64_t samples);
/* After the last flush: frees all but what remains of the samples. */
void run_shrink(struct run *run);
void run_deinit(struct run *run);
MUST struct pidx_error *run_flush(struct run *run);
