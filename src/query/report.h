/* A report while it is being made, and the steps that make it. */
#pragma once

#include "base/sort.h"
#include "query/model/schema.h"
#include "query/select/weighing.h"
#include "query/table/blank.h"
#include "query/table/grouping.h"

/* The row for stacks that end, or begin, with the function whose neighbours are asked for. */
#define ROW_OF_NO_FUNCTION (UINT32_MAX - 1)

struct worker_memory {
	_Alignas(64) struct arena arena;
};

struct shown_row {
	struct pidx_row *row;
	struct pidx_branch *root; /* in the views of trees */
	uint64_t base;		  /* the weight that absolute percentages are of */
	uint32_t function;
};

/* What a label stands for. The frame and the source are 0 if it does not go by them. */
struct label_site {
	uint32_t function, frame, source;
};

struct report {
	struct pidx_report public;
	struct pidx_index *index;
	struct pidx_index *overlay; /* if frames are hidden, the report's own `index` */
	struct plan plan;
	struct selection selection;
	vec_weight wholes; /* by event: of the whole recording */
	struct keys keys;
	struct grouping grouping;
	row_sums sums;
	VEC(struct row_sum) selected; /* by event; empty if the sums add up to that */
	vec_table tables;
	VEC(size_t) first_rows; /* of each table, among the rows of all */
	struct schema schema;
	struct tallies tallies;
	struct event_group group;
	vec_u32 event_of_table;
	VEC(struct shown_row) shown;
	VEC(struct label_site) sites;
	vec_u64 addresses; /* of unmapped callers that have labels, sorted */
	uint32_t first_address_label;
	struct sample_stream *stream;
	struct worker_memory memory[PARALLEL_MAX];
};

/* Adds to what the user is told beside the answer. */
MUST PRINTF(2) struct pidx_error *report_note(struct report *report, const char *format, ...);

/* Makes the tables from the sums, and marks those that are shown. */
MUST struct pidx_error *tables_make(struct report *report);
/* Adds the sums up by event, before they come to overlap. */
MUST struct pidx_error *tables_keep_selected(struct report *report);
/* One table, with one row, for the first event that has samples. No other stays selected. */
MUST struct pidx_error *tables_make_single(struct report *report);

/* Before the tables. */
MUST struct pidx_error *children_add(struct report *report);
/* In place of the tables. */
MUST struct pidx_error *children_trees_make(struct report *report);
MUST struct pidx_error *neighbours_make(struct report *report);
/* After the tables. */
MUST struct pidx_error *series_make(struct report *report);
MUST struct pidx_error *annotations_make(struct report *report);
MUST struct pidx_error *samples_open(struct report *report);
void samples_close(struct sample_stream *stream);

/* Errors that name what is at fault, and what there is to choose from. */
MUST struct pidx_error *explain_no_match(struct pidx_index *index, const struct pidx_query *query);
MUST struct pidx_error *explain_no_function(struct pidx_index *index, const char *name);
/* Appends the names that are nearest to one which matches nothing, if any are near. */
MUST struct pidx_error *explain_nearest(struct pidx_index *index, enum pidx_filter filter,
					const char *text, struct text *out);
/* Notes each item of a list that matches nothing in the index. */
MUST struct pidx_error *items_check(struct report *report);
/* The same for --hide and its kin, before they are applied. A --show that matches nothing fails. */
MUST struct pidx_error *items_check_hiding(struct report *report);
