/*
 * The samples that one thread has resolved. They are sorted by pid and time and written out in
 * runs, so memory does not grow with the recording, and no step has to see all samples.
 */
#pragma once

#include "base/dict.h"
#include "base/sort.h"
#include "index/writer.h"

enum {
	RUN_ROWS = 1 << 16
};

struct row {
	uint64_t time, period;
	uint32_t stack, frame; /* the frame of the leaf */
	uint32_t thread, mapping;
	uint32_t aside; /* 0, or one more than where its count, and then its addresses, are in the
			   run */
	int32_t pid, cpu;
	uint16_t event;
	uint8_t mode, end;
};

struct frame_total {
	struct {
		uint32_t frame, event;
	} key;
	struct pidx_weight weight;
};

struct stack_total {
	struct {
		uint32_t stack, thread;
		uint16_t event;
		uint8_t mode, end;
	} key;
	struct pidx_weight weight;
};

struct block_rows {
	size_t count;
	uint64_t values[COLUMN_ASIDE][BLOCK_ROWS];
	vec_u64 aside;
};

/* Zeroes but for the writer. */
struct run {
	struct index_writer *writer;
	VEC(struct row) rows;
	vec_u64 aside;

	/* What remains of the samples that have been written. */
	DICT(struct frame_total) frame_totals;
	vec_keyed sampled_in; /* a frame, and a block in which it is a leaf */
	uint64_t first_time, last_time, samples;
	bool has_cpu;

	vec_keyed order, spare, small_pids;
	vec_u32 last_block_of_frame;
	DICT(struct stack_total) stack_totals;
	struct block_rows *block;
	vec_u8 encoded;
};

void run_deinit(struct run *run);
MUST struct pidx_error *run_flush(struct run *run);
