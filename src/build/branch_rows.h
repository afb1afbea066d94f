/* The branch stacks of one thread's samples, from their records to tables of distinct sequences. */
#pragma once

#include "base/sort.h"
#include "build/shared_set.h"
#include "index/branch_format.h"
#include "index/writer.h"
#include "perfdata/recording.h"

struct block_depth {
	uint32_t block, depth;
};

/* What the threads of a build collect together. Zeroes, and then branch_set_init. */
struct branch_set {
	struct shared_set ends;	    /* address; frame */
	struct shared_set branches; /* nothing; the end that it leaves; the end that it goes to */
	_Atomic uint32_t table_count;
	VEC(struct block_depth) depths;
	vec_u64 of_event; /* how many branches its samples have */
};

MUST struct pidx_error *branch_set_init(struct branch_set *set, const struct recording *recording);
void branch_set_deinit(struct branch_set *set);

/* The distinct sequences of one kind. A full table is written, and the next starts empty. */
struct sequence_table {
	struct item_set items;
	uint32_t number; /* 0 while it is empty */
};

struct branch_row {
	uint32_t columns[SEQUENCE_KINDS][SEQUENCE_COLUMNS];
	uint32_t depth;
};

/* Finds the frame of an address. */
typedef struct pidx_error *frame_finder(void *context, uint64_t address, uint32_t *frame);

/* Zeroes but for the set and the writer. */
struct branch_rows {
	struct branch_set *set;
	struct index_writer *writer;
	VEC(struct branch_row) rows; /* of the run; it ends with the last row that has any */
	struct sequence_table tables[SEQUENCE_KINDS];
	struct branch_room *room;
	vec_u64 column;
	vec_u8 encoded;

	/* What remains of the samples that have been written. */
	VEC(struct block_depth) depths;
	vec_u64 of_event;
};

void branch_rows_deinit(struct branch_rows *rows);

/* A sample, and what its addresses mean. */
struct branch_sample {
	const struct sample *sample;
	uint64_t version; /* not 0. Under equal versions, equal addresses have equal frames */
	frame_finder *find_frame;
	void *context;
};

/* Reads the sample's branch stack, for the calls of branch_rows_add that follow. */
MUST struct pidx_error *branch_rows_read(struct branch_rows *rows,
					 const struct branch_sample *from);
/* Gives it to a row of the run, which counts that event. */
MUST struct pidx_error *branch_rows_add(struct branch_rows *rows, size_t row, uint32_t event);
/* `order` has the rows of the run that make up a block. */
MUST struct pidx_error *branch_rows_write(struct branch_rows *rows, const uint32_t *order,
					  size_t count, uint32_t block);
/* After the last block. One thread at a time. */
MUST struct pidx_error *branch_rows_finish(struct branch_rows *rows);
