/* From sums to tables: ordering, cutting and naming the rows. */
#pragma once

#include "query/model/measure.h"
#include "query/select/weighing.h"
#include "query/table/blank.h"
#include "query/table/grouping.h"

/* The row for stacks that end, or begin, with the function whose neighbours are asked for. */
#define ROW_OF_NO_FUNCTION (UINT32_MAX - 1)

struct shown_row {
	struct pidx_row *row;
	struct pidx_branch *root; /* in the views of trees */
	uint64_t base;		  /* the weight that absolute percentages are of */
	uint32_t function;
};

struct worker_memory {
	_Alignas(64) struct arena arena;
};

struct tables {
	/* What they are made from. The rest starts as zeroes. */
	struct pidx_index *index;
	const struct plan *plan;
	const struct grouping *grouping;
	const struct event_group *group;
	const struct pidx_weight *wholes; /* by event */
	row_sums *sums;
	struct arena *arena;
	struct worker_memory *memory; /* one for each thread */

	vec_weight totals; /* of each sum with its callees; only for --children without a base */
	vec_weight above_zoom; /* see struct pidx_report */
	vec_table list;
	vec_u32 events;		      /* of each table */
	VEC(struct shown_row) shown;  /* empty unless the plan marks, arranges or names rows */
	VEC(struct row_sum) selected; /* by event; empty if the sums add up to that */
};

void tables_deinit(struct tables *tables);
/* Makes a table for each event, and marks the sums that are shown. */
MUST struct pidx_error *tables_make(struct tables *tables);
/* Adds the sums up by event, before they come to overlap. */
MUST struct pidx_error *tables_keep_selected(struct tables *tables);
/* One table, with one row, for the first event that has samples. Clears the others in `events`. */
MUST struct pidx_error *tables_make_single(struct tables *tables, bool *events, struct text *notes);
