/*
 * Blocks that sum all samples by event, mode, stack and the name of their thread. Only an index of
 * many short processes has them, since those have no blocks of totals of their own. A row's thread
 * is the first that has its name.
 */
#pragma once

#include "index/reader.h"

#define COMM_TOTALS_KEY "comms" /* in DB_TOTALS */

struct comm_block {
	const struct index_part *part;
	uint32_t rows;
	struct bytes columns;
};

typedef VEC(struct comm_block) comm_blocks;

/* Appends a part's blocks, if it has any. */
MUST struct pidx_error *comm_totals_list(const struct index_part *part, comm_blocks *out);
/* As index_block. `index` is the whole that the block's part belongs to. */
MUST struct pidx_error *comm_totals_read(const struct pidx_index *index, struct comm_block stored,
					 struct block *block);
MUST struct pidx_error *comm_totals_verify(const struct pidx_index *index);
/* Appends a block to the value. The columns are those of a block of totals, with their padding. */
MUST struct pidx_error *comm_totals_append(size_t rows, const vec_u8 *columns, vec_u8 *value);
