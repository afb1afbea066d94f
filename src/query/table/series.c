/* The weight of each shown row over time. */
#include "query/report.h"

enum {
	USUAL_BUCKETS = 60,
	MOST_BUCKETS = 10000
};

struct bucketing {
	const struct report *report;
	size_t lines; /* a series for each shown row, and then one for each event */
	struct {
		_Alignas(64) vec_u64 cells;
	} workers[PARALLEL_MAX];
};

static void bucketing_deinit(struct bucketing *bucketing)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		vec_deinit(&bucketing->workers[i].cells);
}

/* What is selected, counted from the first sample of each recording. */
static struct span extent(const struct report *report)
{
	const struct pidx_index *index = report->index;
	struct span all = { UINT64_MAX, 0 };

	for (const struct index_part *part = index->parts; part < index->parts + index->part_count;
	     part++) {
		struct span whole = part_span(part);
		spans times = selection_times(&report->selection, part);

		if (!times.count)
			times = (spans){ &whole, 1, 1 };
		vec_each(span, &times) {
			if (span->first > whole.last || span->last < whole.first)
				continue;
			uint64_t first = span->first > whole.first ? span->first - whole.first : 0;
			uint64_t last =
				(span->last < whole.last ? span->last : whole.last) - whole.first;

			all = (struct span){ first < all.first ? first : all.first,
					     last > all.last ? last : all.last };
		}
	}
	return all.first <= all.last ? all : (struct span){ 0, 0 };
}

/* Two significant digits, so that the edges can be typed. */
static struct pidx_error *choose_buckets(struct report *report)
{
	struct span span = extent(report);
	size_t most = report->plan.query.buckets ? report->plan.query.buckets : USUAL_BUCKETS;
	uint64_t width = (span.last - span.first) / most + 1, unit = 1;

	while (width / unit >= 100)
		unit *= 10;
	report->public.first_bucket_ns = span.first;
	report->public.bucket_ns = add_saturating(width, unit - 1) / unit * unit;
	if (report->plan.query.time_quantum)
		report->public.bucket_ns = report->plan.time_quantum;
	if ((span.last - span.first) / report->public.bucket_ns >= MOST_BUCKETS)
		return error_usage(
			"a timeline has at most %d steps; choose a longer --time-quantum, or a --time",
			MOST_BUCKETS);
	report->public.bucket_count =
		(size_t)((span.last - span.first) / report->public.bucket_ns + 1);
	return NULL;
}

static struct pidx_error *add_block(void *context, unsigned worker, const struct picked *picked)
{
	struct bucketing *bucketing = context;
	const struct report *report = bucketing->report;
	const struct block *block = &picked->block;
	size_t buckets = report->public.bucket_count,
	       of_events = bucketing->lines - index_count(report->index, ARRAY_EVENTS);
	uint64_t start = part_span(picked->part).first + report->public.first_bucket_ns;
	vec_u64 *cells = &bucketing->workers[worker].cells;

	uint32_t shown[BLOCK_ROWS];

	TRY(vec_resize(cells, bucketing->lines * buckets));
	TRY(grouping_find(&report->grouping, &report->sums, worker, picked, shown));
	for (size_t i = 0; i < picked->count; i++) {
		size_t row = picked->rows[i];
		uint64_t bucket =
			(block_at(block, COLUMN_TIME, row) - start) / report->public.bucket_ns;
		uint64_t weight = plan_weigh(&report->plan, row_weight(block, row));
		if (bucket >= buckets)
			return index_damaged(report->index, "a sample lies outside its time span");
		cells->at[(of_events + block_at(block, COLUMN_EVENT, row)) * buckets + bucket] +=
			weight;
		if (shown[i])
			cells->at[(shown[i] - 1) * buckets + bucket] += weight;
	}
	return NULL;
}

struct pidx_error *series_make(struct report *report)
{
	size_t shown = report->shown.count;
	SCOPED(bucketing_deinit)
	struct bucketing bucketing = { .report = report,
				       .lines = shown + index_count(report->index, ARRAY_EVENTS) };
	uint64_t *cells;

	TRY(choose_buckets(report));
	size_t buckets = report->public.bucket_count;

	TRY(selection_scan(&report->selection, true, add_block, &bucketing));
	TRY(arena_new(&report->memory[0].arena, &cells, bucketing.lines * buckets));
	for (size_t worker = 0; worker < report->plan.query.jobs; worker++)
		for (size_t i = 0; i < bucketing.workers[worker].cells.count; i++)
			cells[i] += bucketing.workers[worker].cells.at[i];
	for (size_t i = 0; i < shown; i++)
		report->shown.at[i].row->series = cells + i * buckets;
	for (size_t i = 0; i < report->tables.count; i++)
		report->tables.at[i].series =
			cells + (shown + report->event_of_table.at[i]) * buckets;
	return NULL;
}
