/* What a report owns. Only run.c, finish.c and the table of views fill it; the rest gets just its
 * parts. */
#pragma once

#include "base/sort.h"
#include "query/model/schema.h"
#include "query/samples.h"
#include "query/select/weighing.h"
#include "query/sources.h"
#include "query/table/arrange.h"
#include "query/table/series.h"

struct report {
	struct pidx_report public;
	struct text notes;
	struct pidx_index *index;
	struct source source;
	struct pidx_index *overlay; /* if frames are hidden, the report's own `index` */

	/* What is asked. */
	struct jobs jobs;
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
	vec_size row_numbers;	/* empty unless the rows have been arranged: see arrange.h */

	/* In the views of stacks and samples. */
	struct legend legend;
	struct sample_stream *stream;
	struct worker_memory memory[PARALLEL_MAX];
};
