/* The samples that a plan's filters select, found block by block and in parallel. */
#pragma once

#include "base/parallel.h"
#include "query/select/condition.h"
#include "query/select/intervals.h"
#include "query/select/places.h"

struct selection {
	struct pidx_index *index;
	const struct plan *plan;
	VEC(bool) events; /* which are selected */
	vec_bool threads; /* the same; empty if all are */
	spans times;	  /* those of each part in turn */
	struct places places;
	uint64_t rows; /* that the blocks in reach have to offer */
	size_t one_in; /* rows are picked from */
	struct file_names file_names;
	vec_parallelism parallelisms;
	struct field_scope scope;
	struct condition *where; /* NULL if there is none */
	struct field weight;	 /* without a kind unless a field is weighed by */
	struct field measured;	 /* the same, of --stats or --histogram */
	unsigned needs;		 /* of scans, as in struct field_kind */
	bool cuts_intervals;	 /* otherwise one counts where it starts, as under other weights */
	bool filters_samples;	 /* by more than their event */
};

typedef struct pidx_error *selection_visitor(void *context, unsigned worker,
					     const struct picked *picked);

/* Some neighbouring rows of a block. */
struct row_slice {
	uint32_t block;
	uint16_t first, count;
};

/* Slices in sets. Each row that a scan would meet is in one of them. */
struct slice_sets {
	VEC(struct row_slice) slices;
	VEC(size_t) ends; /* of each set */
};

struct set_visitor {
	parallel_task *begin, *end; /* the item is the set */
	selection_visitor *visit;
};

/* `selection` starts as zeroes. */
MUST struct pidx_error *selection_init(struct selection *selection, struct pidx_index *index,
				       const struct plan *plan);
void selection_deinit(struct selection *selection);
/*
 * Unless `each_sample` is set, a row may be a sum, with only the fields that are needed. Under the
 * key `time`, an interval comes once for each step that it meets, cut to that step.
 */
MUST struct pidx_error *selection_scan(const struct selection *selection, bool each_sample,
				       selection_visitor *visit, void *context);

/* The most rows that such a scan meets. */
MUST struct pidx_error *selection_count(const struct selection *selection, bool each_sample,
					uint64_t *rows);

/* As selection_scan for each sample, and with steps that count from the start of each part. */
MUST struct pidx_error *selection_scan_steps(const struct selection *selection,
					     struct time_steps steps, selection_visitor *visit,
					     void *context);

/* As selection_scan, but one thread visits all of a set. */
MUST struct pidx_error *selection_scan_sets(const struct selection *selection,
					    const struct slice_sets *sets,
					    const struct set_visitor *visitor, void *context);

/* Whether the lists of pids, tids and names hold it. */
bool selection_takes_thread(const struct pidx_index *index, const struct plan *plan,
			    const struct index_thread *thread);

/* The steps of a scan, for a caller that takes the blocks in an order of its own. */
MUST struct pidx_error *selection_blocks(const struct selection *selection, bool each_sample,
					 vec_u32 *out);
MUST struct pidx_error *selection_pick(const struct selection *selection, uint32_t block,
				       struct picked *picked);

static inline struct span part_span(const struct index_part *part)
{
	return (struct span){ part->index->summary.first_time, part->index->summary.last_time };
}

/* Borrowed; empty if all times are selected. */
static inline spans selection_times(const struct selection *selection,
				    const struct index_part *part)
{
	size_t count = selection->plan->windows.count;

	return count ? (spans){ selection->times.at +
					count * (size_t)(part - selection->index->parts),
				count, count }
		     : (spans){ 0 };
}

/* Of the `struct picked` that selection_pick fills. */
static inline size_t selection_picked_size(const struct selection *selection)
{
	return sizeof(struct picked) + (selection->cuts_intervals ? 2 : !!selection->weight.kind) *
					       sizeof(uint64_t[PICKED_COLUMN_ROOM]);
}
