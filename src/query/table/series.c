#include "query/table/series.h"

#include "base/runs.h"

enum {
	USUAL_BUCKETS = 60,
	MOST_BUCKETS = 10000,
	MOST_OWN_CELLS = 1 << 20
};

struct bucketing {
	const struct tables *tables;
	const struct buckets *steps;
	size_t lines; /* a series for each shown row, and then one for each event */
	uint64_t *cells;
	bool shares_cells; /* they are too many for each thread to have its own */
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
static struct span extent(const struct tables *tables)
{
	const struct pidx_index *index = tables->index;
	struct span all = { UINT64_MAX, 0 };

	for (const struct index_part *part = index->parts; part < index->parts + index->part_count;
	     part++) {
		struct span whole = part_span(part);
		spans times = selection_times(tables->grouping->selection, part);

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
static struct pidx_error *choose_buckets(const struct tables *tables, struct buckets *steps)
{
	struct span span = extent(tables);
	size_t most = tables->plan->query.buckets ? tables->plan->query.buckets : USUAL_BUCKETS;
	uint64_t width = (span.last - span.first) / most + 1, unit = 1;

	while (width / unit >= 100)
		unit *= 10;
	steps->first_ns = span.first;
	steps->width_ns = add_saturating(width, unit - 1) / unit * unit;
	if (tables->plan->query.time_quantum)
		steps->width_ns = tables->plan->time_quantum;
	if ((span.last - span.first) / steps->width_ns >= MOST_BUCKETS)
		return error_usage(
			"a timeline has at most %d steps; choose a longer --time-quantum, or a --time",
			MOST_BUCKETS);
	steps->count = (size_t)((span.last - span.first) / steps->width_ns + 1);
	return NULL;
}

static inline void add_to_cell(const struct bucketing *bucketing, uint64_t *cell, uint64_t weight)
{
	if (bucketing->shares_cells)
		__atomic_fetch_add(cell, weight, __ATOMIC_RELAXED);
	else
		*cell += weight;
}

/* With `in_runs`, neighbours mostly belong to one line. Cells that all threads share need that. */
static inline __attribute__((always_inline)) struct pidx_error *
add_rows(const struct bucketing *bucketing, const struct picked *picked, const uint32_t *shown,
	 uint64_t *cells, bool in_runs)
{
	const struct tables *tables = bucketing->tables;
	const struct block *block = &picked->block;
	const struct column times = block->columns[COLUMN_TIME],
			    events = block->columns[COLUMN_EVENT],
			    weights = block->columns[tables->plan->query.weigh_samples
							     ? COLUMN_SAMPLES
							     : COLUMN_PERIOD];
	const size_t buckets = bucketing->steps->count, count = picked->count;
	const uint64_t start = part_span(picked->part).first + bucketing->steps->first_ns,
		       width = bucketing->steps->width_ns;
	uint64_t bucket = 0;

	/* Each turn takes the neighbours that have one step and one event. */
	for (size_t i = 0; i < count;) {
		const uint64_t time = column_at(&times, picked->rows[i]) - start,
			       event = column_at(&events, picked->rows[i]);

		bucket = time - bucket * width < width ? bucket : time / width;
		const uint64_t edge = start + bucket * width;
		const uint32_t line = shown[i];
		uint64_t sum = 0;

		if (bucket >= buckets)
			return index_damaged(tables->index, "a sample lies outside its time span");
		do {
			uint64_t weight =
				weights.width ? column_at(&weights, picked->rows[i]) : weights.base;

			sum += weight;
			/* A row that is not shown adds nothing to the first line, which saves a
			 * branch. */
			if (!in_runs)
				cells[(shown[i] - (shown[i] != 0)) * buckets + bucket] +=
					weight & -(uint64_t)(shown[i] != 0);
		} while (++i < count && column_at(&times, picked->rows[i]) - edge < width &&
			 (!in_runs || shown[i] == line) &&
			 (!events.width || column_at(&events, picked->rows[i]) == event));
		if (in_runs && line)
			add_to_cell(bucketing, &cells[(line - 1) * buckets + bucket], sum);
		add_to_cell(bucketing, &cells[(tables->shown.count + event) * buckets + bucket],
			    sum);
	}
	return NULL;
}

static struct pidx_error *add_block(void *context, unsigned worker, const struct picked *picked)
{
	struct bucketing *bucketing = context;
	const struct tables *tables = bucketing->tables;
	vec_u64 *own = &bucketing->workers[worker].cells;
	uint32_t shown[BLOCK_ROWS];

	TRY(grouping_find(tables->grouping, tables->sums, worker, picked, shown));
	if (worker && !bucketing->shares_cells)
		TRY(vec_resize(own, bucketing->lines * bucketing->steps->count));
	uint64_t *cells = own->count ? own->at : bucketing->cells;

	return bucketing->shares_cells || numbers_come_in_runs(shown, picked->count)
		       ? add_rows(bucketing, picked, shown, cells, true)
		       : add_rows(bucketing, picked, shown, cells, false);
}

/* The series of each shown row, and then of each event. */
static struct pidx_error *sum_series(const struct tables *tables, const struct buckets *steps,
				     uint64_t **cells)
{
	SCOPED(bucketing_deinit)
	struct bucketing bucketing = { .tables = tables,
				       .steps = steps,
				       .lines = tables->shown.count +
						index_count(tables->index, ARRAY_EVENTS) };

	TRY(arena_new(tables->arena, cells, bucketing.lines * steps->count));
	bucketing.cells = *cells;
	bucketing.shares_cells = bucketing.lines * steps->count > MOST_OWN_CELLS;
	TRY(selection_scan_steps(tables->grouping->selection,
				 (struct time_steps){ steps->first_ns, steps->width_ns }, add_block,
				 &bucketing));
	for (size_t worker = 0; worker < tables->plan->jobs.count; worker++)
		for (size_t i = 0; i < bucketing.workers[worker].cells.count; i++)
			(*cells)[i] += bucketing.workers[worker].cells.at[i];
	return NULL;
}

struct pidx_error *series_make(struct tables *tables, struct buckets *steps)
{
	size_t shown = tables->shown.count;
	uint64_t *cells;

	TRY(choose_buckets(tables, steps));
	TRY(sum_series(tables, steps, &cells));
	for (size_t i = 0; i < shown; i++)
		tables->shown.at[i].row->series = cells + i * steps->count;
	for (size_t i = 0; i < tables->list.count; i++)
		tables->list.at[i].series = cells + (shown + tables->events.at[i]) * steps->count;
	return NULL;
}

struct pidx_error *series_make_matched(struct tables *tables, const struct buckets *steps)
{
	uint64_t *cells;

	TRY(sum_series(tables, steps, &cells));
	for (size_t i = 0; i < tables->list.count; i++)
		tables->list.at[i].matched_series =
			cells + (tables->shown.count + tables->events.at[i]) * steps->count;
	return NULL;
}
