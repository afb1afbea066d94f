/* The samples that a plan's filters select, found block by block and in parallel. */
#pragma once

#include "index/reader.h"
#include "query/plan.h"

struct selection {
	struct pidx_index *index;
	const struct plan *plan;
	VEC(bool) events;  /* which are selected */
	VEC(bool) threads; /* the same; empty if all are */
	spans times;
	VEC(bool) ip_blocks;  /* those that may hold the addresses; empty without --ip */
	bool filters_samples; /* by more than their event */
};

/* The rows of one block that are selected. */
struct picked {
	struct block block;
	uint32_t number;
	size_t count;
	uint16_t rows[BLOCK_ROWS];
};

typedef struct pidx_error *selection_visitor(void *context, unsigned worker,
					     const struct picked *picked);

/* `selection` starts as zeroes. */
MUST struct pidx_error *selection_init(struct selection *selection, struct pidx_index *index,
				       const struct plan *plan);
void selection_deinit(struct selection *selection);
/* Unless `each_sample` is set, a row may be a sum, without time, cpu, mapping or addresses aside.
 */
MUST struct pidx_error *selection_scan(const struct selection *selection, bool each_sample,
				       selection_visitor *visit, void *context);

static inline struct pidx_weight row_weight(const struct block *block, size_t row)
{
	return (struct pidx_weight){ block_at(block, COLUMN_SAMPLES, row),
				     block_at(block, COLUMN_PERIOD, row) };
}

/* Needs FRAMES and MAPPINGS. */
static inline uint64_t row_address(const struct pidx_index *index, const struct block *block,
				   size_t row, uint32_t leaf)
{
	const struct index_mapping *mapping =
		&index->tables.mappings[block_at(block, COLUMN_MAPPING, row)];

	return index->tables.frames[leaf].offset - mapping->offset + mapping->start;
}
