/* The parts of a report, and the makers of the views that read stacks. */
#pragma once

#include "base/sort.h"
#include "query/model/schema.h"
#include "query/select/weighing.h"
#include "query/table/series.h"

struct worker_memory {
	_Alignas(64) struct arena arena;
};

/* What a label stands for. The frame and the source are 0 if it does not go by them. */
struct label_site {
	uint32_t function, frame, source;
};

/* run.c makes the parts in this order. Those of `select`, `table` and `model` never see the whole.
 */
struct report {
	struct pidx_report public;
	struct text notes;
	struct pidx_index *index;
	struct pidx_index *overlay; /* if frames are hidden, the report's own `index` */

	/* What is asked. */
	struct plan plan;
	struct selection selection;
	vec_weight wholes; /* by event: of the whole recording */
	struct keys keys;
	struct grouping grouping;

	/* The answer. */
	row_sums sums;
	struct event_group group;
	struct tables tables;
	struct buckets buckets;
	struct tallies tallies;
	struct schema schema;
	VEC(size_t) first_rows; /* of each table, among the rows of all */

	/* In the views of stacks and samples. */
	VEC(struct label_site) sites;
	vec_u64 addresses; /* of unmapped callers that have labels, sorted */
	uint32_t first_address_label;
	struct sample_stream *stream;
	struct worker_memory memory[PARALLEL_MAX];
};

/* Before the tables. */
MUST struct pidx_error *children_add(struct report *report);
/* In place of the tables. */
MUST struct pidx_error *children_trees_make(struct report *report);
MUST struct pidx_error *neighbours_make(struct report *report);
MUST struct pidx_error *annotations_make(struct report *report);
/* After the tables. */
MUST struct pidx_error *samples_open(struct report *report);
void samples_close(struct sample_stream *stream);
