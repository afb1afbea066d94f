/* The stored fields of one thread's samples, from their records to the columns of a block. */
#pragma once

#include "build/field_plan.h"
#include "index/payload_format.h"

/* What a row of the run has beyond the usual. */
struct field_row {
	uint32_t columns; /* a bit for each sampled_column that it has */
	uint32_t event;
	size_t first_value; /* in `values`, one for each of those. A payload's bytes follow them */
};

/* One column of the block in hand. */
struct column_builder {
	struct block_column values;
	struct item_set items;
};

struct readable_name {
	uint64_t key; /* the address of a symbol's name */
	uint64_t name;
};

/* Zeroes but for the plan. */
struct field_rows {
	struct field_plan *plan;
	VEC(struct field_row) rows; /* the last rows may be missing, if they have none */
	vec_u64 values;
	struct item_set names; /* the values of the columns of strings */
	DICT(struct readable_name) readable;

	VEC(struct column_builder) builders; /* by column */
	vec_u32 in_use;
	struct payload_encoder encoder;
	vec_u8 encoded;
};

void field_rows_deinit(struct field_rows *rows);

/* A sample, and the mappings that its addresses refer to. */
struct field_sample {
	const struct sample *sample;
	const struct event *event;
	const struct range *user, *kernel;
};

/* For a row of the run, which counts `counted`: the sample's own event, or one of its group. */
MUST struct pidx_error *field_rows_add(struct field_rows *rows, size_t row, uint32_t counted,
				       const struct field_sample *from);
/* `order` has the rows of the run that make up a block. */
MUST struct pidx_error *field_rows_write(struct field_rows *rows, const uint32_t *order,
					 size_t count, uint32_t block, struct index_writer *writer);

static inline void field_rows_clear(struct field_rows *rows)
{
	rows->rows.count = rows->values.count = 0;
}
