/*
 * Making a set of rows other than the samples: waits, spans, branches. It has events, blocks and
 * fields of its own, and refers to the threads, stacks and mappings of an index.
 *
 *	rows_create, rows_add_event, rows_add_field
 *	on each thread: row_writer_add for each row, and row_writer_flush
 *	rows_open for a query, or rows_store for a build
 */
#pragma once

#include "index/derived.h"
#include "index/field_format.h"
#include "index/writer.h"

enum {
	MOST_ROW_COLUMNS = 32
};

struct rows_options {
	/* Each row lasts from its `time` for `period` nanoseconds, and windows of time cut it. */
	bool are_intervals;
	/* With a writer, blocks go to it as they fill up. Without one, they stay in memory. */
	struct index_writer *writer;
	/* If not 0, there are blocks of totals too. Of the columns, they keep this one less one. */
	unsigned summed_column_plus_one;
	enum row_set set; /* under which it is stored, if it is */
};

/* Every event of the set has it. Fields that are made of the same numbers share a column. */
struct row_field {
	const char *name;
	enum field_coding coding;
	unsigned column; /* below MOST_ROW_COLUMNS */
};

/* Where speed matters, name every member: gcc clears the rest with a slow string instruction. */
struct source_row {
	uint64_t time, period;
	uint32_t thread, stack, mapping;
	uint32_t order;	  /* of rows with one time */
	int32_t pid, cpu; /* the pid is that of the thread; the cpu may be -1 */
	uint16_t event;
	uint8_t mode, end;
	/* An address for each frame of the stack that has FRAME_ASIDE, root first. */
	const uint64_t *aside;
	size_t aside_count;
	uint64_t sample; /* 0, or the rows_sample_number of the one whose fields it inherits */
	uint32_t has;	 /* a bit for each column in which it has a value */
	/* By column. A signed value is merely converted, and a string is from rows_string. */
	const uint64_t *values;
};

struct rows;

MUST struct pidx_error *rows_create(struct rows_options options, struct rows **out);
/* For SCOPED. */
void rows_destroy(struct rows **rows);

/* These come before the first row. Events are numbered from 0; `total` and `name` are ignored. */
MUST struct pidx_error *rows_add_event(struct rows *rows, const char *name,
				       struct index_event event);
MUST struct pidx_error *rows_add_field(struct rows *rows, struct row_field field);
/* The rows of `event` have the stored fields of their samples, if those are of `sampled`. */
MUST struct pidx_error *rows_inherit(struct rows *rows, uint32_t event, uint32_t sampled);

/* From any thread: the value that stands for a string in a field with CODING_STRING. */
MUST struct pidx_error *rows_string(struct rows *rows, const char *string, uint64_t *out);
/* From any thread: the number of a thread of `origin`, or of a new one if that has none such. */
MUST struct pidx_error *rows_thread(struct rows *rows, struct pidx_index *origin, int32_t pid,
				    int32_t tid, const char *comm, uint32_t *out);
/* A sentence without a full stop, which each query of the set shows as a note. */
MUST PRINTF(2) struct pidx_error *rows_note(struct rows *rows, const char *format, ...);

/*
 * What one thread adds rows through. Zeroes but for `rows`. Rows may come in any order, but a query
 * for one process or one window skips more blocks if neighbours are close in pid and time.
 */
struct row_writer {
	struct rows *rows;
	struct row_buffer *buffer;
	struct row_totals *totals;
};

MUST struct pidx_error *row_writer_add(struct row_writer *writer, const struct source_row *row);
/* Ends the block in hand, and that of the totals. */
MUST struct pidx_error *row_writer_flush(struct row_writer *writer);
void row_writer_deinit(struct row_writer *writer);

/* One of these ends the set. rows_open is index_derive, with the rows in place of the origin's. */
MUST struct pidx_error *rows_open(struct rows *rows, struct pidx_index *origin,
				  struct pidx_index **out);
MUST struct pidx_error *rows_store(struct rows *rows); /* of one with a writer */

/* Of a row of the index as it is stored. */
static inline uint64_t rows_sample_number(uint32_t block, size_t row)
{
	return (uint64_t)block * BLOCK_ROWS + row + 1;
}

/* Sets only the stack, mapping, mode, end and addresses aside, as source_row_read does. */
static inline MUST struct pidx_error *source_row_read_stack(const struct pidx_index *index,
							    const struct block *block, size_t row,
							    vec_u64 *aside, struct source_row *out)
{
	out->stack = (uint32_t)block_at(block, COLUMN_STACK, row);
	out->mapping = (uint32_t)block_at(block, COLUMN_MAPPING, row);
	out->mode = (uint8_t)block_at(block, COLUMN_MODE, row);
	out->end = (uint8_t)block_at(block, COLUMN_END, row);
	aside->count = 0;
	if (block->columns[COLUMN_ASIDE].count && has_aside(block, row))
		TRY(index_copy_aside(index, block, row, aside));
	out->aside = aside->count ? aside->at + 1 : NULL;
	out->aside_count = aside->count ? aside->count - 1 : 0;
	return NULL;
}

/*
 * A copy of a row of a block that was read with its addresses, without any fields. Needs THREADS.
 * Its addresses aside replace the contents of `aside`.
 */
MUST struct pidx_error *source_row_read(const struct pidx_index *index, const struct block *block,
					size_t row, vec_u64 *aside, struct source_row *out);
