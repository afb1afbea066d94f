#include "query/select/selection.h"

#include "base/hash.h"
#include "branches/rows.h"
#include "index/comm_totals.h"
#include "query/model/field_names.h"
#include "query/select/events.h"

#include <endian.h>

/* A thread pays for its start with about this many rows. */
enum {
	ROWS_PER_JOB = 20000,
	ROWS_OF_ESTIMATE = 40000,
	ROWS_AT_ONCE = 64 /* a fixed count lets the compiler use vectors */
};

struct scan {
	const struct selection *selection;
	selection_visitor *visit;
	void *context;
	struct time_steps steps; /* without a width unless intervals come step by step */
	bool are_relative;
	vec_u32 blocks;
	comm_blocks totals;	       /* of the parts that have no blocks in that list */
	const struct slice_sets *sets; /* in place of both */
	const struct set_visitor *set_visitor;
	struct picked *picked[PARALLEL_MAX];
};

void selection_deinit(struct selection *selection)
{
	vec_deinit(&selection->events);
	vec_deinit(&selection->threads);
	vec_deinit(&selection->times);
	places_deinit(&selection->places);
	condition_free(selection->where);
	file_names_deinit(&selection->file_names);
	parallelisms_deinit(&selection->parallelisms);
}

bool selection_takes_thread(const struct pidx_index *index, const struct plan *plan,
			    const struct index_thread *thread)
{
	const char *comms = plan->query.filters[PIDX_FILTER_COMM];

	return (!plan->pids.count || spans_hold(&plan->pids, (uint32_t)thread->pid)) &&
	       (!plan->tids.count || spans_hold(&plan->tids, (uint32_t)thread->tid)) &&
	       (!comms || list_holds(comms, bytes_of(index_string(index, thread->comm))));
}

static struct pidx_error *select_threads(struct selection *selection)
{
	const struct plan *plan = selection->plan;
	const char *comms = plan->query.filters[PIDX_FILTER_COMM];
	struct pidx_index *index = selection->index;
	bool is_one = false;

	TRY(index_load(index, INDEX_NEEDS(THREADS)));
	TRY(vec_resize(&selection->threads, index_count(index, ARRAY_THREADS)));
	/* A name with a comma is not also a list of others. */
	for (size_t i = 1; comms && i < selection->threads.count; i++)
		is_one |= strcmp(comms, index_string(index, index->tables.threads[i].comm)) == 0;
	for (size_t i = 1; i < selection->threads.count; i++) {
		const struct index_thread *thread = &index->tables.threads[i];

		selection->threads.at[i] =
			selection_takes_thread(index, plan, thread) &&
			(!is_one || strcmp(comms, index_string(index, thread->comm)) == 0);
	}
	return NULL;
}

static uint64_t count_rows(const struct pidx_index *index, const vec_u32 *blocks)
{
	uint64_t rows = 0;

	vec_each(block, blocks)
		rows += index->tables.blocks[*block].rows;
	return rows;
}

static struct pidx_error *count_and_thin(struct selection *selection)
{
	SCOPED(vec_deinit) vec_u32 blocks = { 0 };

	selection->one_in = 1;
	TRY(selection_blocks(selection, true, &blocks));
	selection->rows = count_rows(selection->index, &blocks);
	if (selection->plan->query.estimate_above &&
	    selection->rows > selection->plan->query.estimate_above)
		selection->one_in = (size_t)(selection->rows / ROWS_OF_ESTIMATE + 1);
	selection->rows /= selection->one_in;
	return NULL;
}

/* Events that lack the fields are no longer selected, so they get no empty tables. */
static struct pidx_error *bind_fields(struct selection *selection)
{
	const struct plan *plan = selection->plan;

	selection->file_names.index = selection->index;
	selection->scope = (struct field_scope){ selection->index, plan, selection->events.at,
						 &selection->file_names, &selection->parallelisms };
	if (plan->where)
		TRY(condition_bind(&selection->scope, &selection->where, &selection->needs));
	if (plan->query.weight) {
		TRY(field_find_number(&selection->scope, "--weight", plan->query.weight,
				      &selection->weight));
		selection->needs |= FIELD_OF_EACH_SAMPLE | selection->weight.kind->needs;
	}
	if (plan->query.stats || plan->query.histogram) {
		TRY(field_find_number(&selection->scope,
				      plan->query.stats ? "--stats" : "--histogram",
				      plan->query.stats ? plan->query.stats : plan->query.histogram,
				      &selection->measured));
		selection->needs |= selection->measured.kind->needs;
	}
	for (size_t i = 0; i < selection->events.count; i++)
		selection->events.at[i] &=
			field_is_of_event(&selection->measured, i) &&
			field_is_of_event(&selection->weight, i) &&
			(!selection->where || condition_may_hold(selection->where, i));
	return NULL;
}

static struct pidx_error *select_times(struct selection *selection, const struct index_part *part)
{
	bool has_intervals = index_has_intervals(selection->index);

	vec_each(window, &selection->plan->windows) {
		struct span span = time_window_span(window, part_span(part));

		/* An absolute end holds a sample of that time, but not the nanosecond from it on.
		 */
		if (has_intervals && window->to.kind == TIME_ABSOLUTE)
			span = span.last ? (struct span){ span.first, span.last - 1 }
					 : (struct span){ 1, 0 };
		TRY(vec_push(&selection->times, span));
	}
	if (has_intervals)
		intervals_separate(selection_times(selection, part));
	return NULL;
}

struct pidx_error *selection_init(struct selection *selection, struct pidx_index *index,
				  const struct plan *plan)
{
	const char *const *filters = plan->query.filters;

	selection->index = index;
	selection->plan = plan;
	TRY(vec_resize(&selection->events, index_count(index, ARRAY_EVENTS)));
	events_select(index, filters[PIDX_FILTER_EVENT], selection->events.at);
	TRY(bind_fields(selection));
	if (plan->ips.count || plan->graph.key == BY_ADDRESS || plan->view->of_each_sample)
		selection->needs |= FIELD_OF_EACH_SAMPLE | FIELD_OF_ADDRESSES;
	selection->filters_samples = plan->view->within_function || plan->windows.count ||
				     plan->where || plan->query.weight;
	for (enum pidx_filter filter = 0; filter < PIDX_FILTERS; filter++)
		selection->filters_samples |= filter != PIDX_FILTER_EVENT && filters[filter];
	if (filters[PIDX_FILTER_PID] || filters[PIDX_FILTER_TID] || filters[PIDX_FILTER_COMM])
		TRY(select_threads(selection));
	selection->cuts_intervals =
		index_has_intervals(index) && !plan->query.weight && !plan->query.weigh_samples;
	for (size_t part = 0; part < index->part_count; part++)
		TRY(select_times(selection, &index->parts[part]));
	TRY(places_init(&selection->places, index, plan));
	return count_and_thin(selection);
}

static bool covers(spans times, const struct index_block *block)
{
	vec_each(span, &times)
		if (span->first <= block->first_time && span->last >= block->last_time)
			return true;
	return !times.count;
}

static void pick_by_fields(const struct selection *selection, const struct index_block *listed,
			   struct picked *picked)
{
	const struct plan *plan = selection->plan;
	const struct block *block = &picked->block;
	const spans times = selection_times(selection, picked->part);

	if (block->columns[COLUMN_EVENT].width ||
	    (block->rows && !selection->events.at[block_at(block, COLUMN_EVENT, 0)]))
		KEEP(picked, selection->events.at[block_at(block, COLUMN_EVENT, row)]);
	if (selection->threads.count)
		KEEP(picked, selection->threads.at[block_at(block, COLUMN_THREAD, row)]);
	if (selection->cuts_intervals && !covers(times, listed))
		intervals_cut(times, picked);
	else if (!covers(times, listed))
		KEEP(picked, spans_hold(&times, block_at(block, COLUMN_TIME, row)));
	if (plan->cpus.count)
		KEEP(picked, spans_hold(&plan->cpus, block_at(block, COLUMN_CPU, row) - 1));
	if (plan->modes)
		KEEP(picked, plan->modes >> (block_at(block, COLUMN_MODE, row) & 7) & 1);
}

static struct pidx_error *pick_by_places(const struct selection *selection, struct picked *picked)
{
	const struct places *places = &selection->places;
	const struct block *block = &picked->block;
	struct pidx_index *index = selection->index;
	uint32_t found[BLOCK_ROWS];

	if (places->paths.count) {
		TRY(picked_stacks(index, picked, STACK_PATH, found));
		KEEP(picked, bit_is_set(places->paths.at, found[i]));
	}
	if (places->leaves.count) {
		TRY(picked_stacks(index, picked, STACK_LEAF, found));
		KEEP(picked, places->leaves.at[found[i]]);
	}
	if (!selection->plan->ips.count)
		return NULL;
	TRY(picked_stacks(index_stored(index), picked, STACK_LEAF, found));
	KEEP(picked,
	     places_hold_ip(index, selection->plan, &index->tables.frames[found[i]],
			    frame_address(index, block_at(block, COLUMN_MAPPING, row), found[i])));
	return NULL;
}

/* One of each run of that many, by a hash, since a fixed stride could beat with the program. */
static void pick_rows(size_t one_in, struct row_slice slice, struct picked *picked)
{
	size_t end = slice.first + slice.count;

	end = end < picked->block.rows ? end : picked->block.rows;
	picked->count = one_in == 1 ? end - slice.first : 0;
	picked->are_reordered = false;
	for (size_t first = 0, count = picked->count; first < count; first += ROWS_AT_ONCE)
		for (uint16_t i = 0; i < (uint16_t)ROWS_AT_ONCE; i++)
			picked->rows[first + i] = (uint16_t)(slice.first + first) + i;
	for (size_t first = slice.first; one_in > 1 && first < end; first += one_in) {
		size_t row =
			first +
			XXH3_64bits_withSeed(&slice.block, sizeof(slice.block), first) % one_in;

		if (row < end)
			picked->rows[picked->count++] = (uint16_t)row;
	}
}

/* Leaves the rows that have the field, and puts its values in the place of their periods. */
static struct pidx_error *weigh_by_field(const struct field *field, struct picked *picked)
{
	SCOPED(release_memory) struct stored_values *values = NULL;

	TRY(field_room(&values));
	TRY(field_load(field, picked, values));
	KEEP(picked, values->has[row]);
	for (const uint16_t *row = picked->rows; row < picked->rows + picked->count; row++) {
		if (field->type == PIDX_TYPE_SIGNED && values->at[*row] > INT64_MAX)
			return error_new(
				"--weight: %s has negative values, which cannot be weights; leave them out with --where '%s >= 0', or sum them with --stats",
				field->name, field->name);
		picked->weights[*row] = htole64(values->at[*row]);
	}
	picked->block.columns[COLUMN_PERIOD] = picked_column(picked, picked->weights);
	return NULL;
}

/* Each filter is a pass of its own over the rows that are left. */
static struct pidx_error *pick_from(const struct selection *selection,
				    const struct index_block *listed, struct row_slice slice,
				    struct picked *picked)
{
	TRY(plan_may_go_on(selection->plan));
	picked->number = slice.block;
	picked->periods = picked->uncut_periods = picked->block.columns[COLUMN_PERIOD];
	picked->uncut_times = picked->block.columns[COLUMN_TIME];
	pick_rows(selection->one_in, slice, picked);
	pick_by_fields(selection, listed, picked);
	if (picked->part->index->branches)
		TRY(branch_rows_pick(picked));
	TRY(pick_by_places(selection, picked));
	if (selection->where)
		TRY(condition_pick(selection->where, picked));
	return selection->weight.kind && picked->count ? weigh_by_field(&selection->weight, picked)
						       : NULL;
}

static struct pidx_error *pick_slice(const struct selection *selection, struct row_slice slice,
				     struct picked *picked)
{
	picked->part = index_part_of(selection->index, ARRAY_BLOCKS, slice.block);
	TRY(index_block(selection->index, slice.block, selection->needs & FIELD_OF_ADDRESSES,
			&picked->block));
	return pick_from(selection, &selection->index->tables.blocks[slice.block], slice, picked);
}

struct pidx_error *selection_pick(const struct selection *selection, uint32_t number,
				  struct picked *picked)
{
	return pick_slice(selection, (struct row_slice){ number, 0, BLOCK_ROWS }, picked);
}

static struct pidx_error *visit_pieces(const struct scan *scan, unsigned worker,
				       struct picked *picked)
{
	const spans times = selection_times(scan->selection, picked->part);
	struct time_steps steps = scan->steps;

	steps.origin += scan->are_relative ? part_span(picked->part).first : 0;
	for (bool is_first = true; intervals_next_pieces(times, steps, is_first, picked);
	     is_first = false)
		TRY(scan->visit(scan->context, worker, picked));
	return NULL;
}

static struct pidx_error *make_room(const struct scan *scan, struct picked **picked)
{
	return *picked || (*picked = malloc(selection_picked_size(scan->selection)))
		       ? NULL
		       : error_no_memory();
}

static struct pidx_error *scan_totals(struct scan *scan, unsigned worker, struct comm_block stored)
{
	TRY(make_room(scan, &scan->picked[worker]));
	struct picked *picked = scan->picked[worker];

	picked->part = stored.part;
	TRY(comm_totals_read(scan->selection->index, stored, &picked->block));
	TRY(pick_from(scan->selection, &(struct index_block){ 0 },
		      (struct row_slice){ 0, 0, BLOCK_ROWS }, picked));
	return scan->visit(scan->context, worker, picked);
}

static struct pidx_error *scan_slice(struct scan *scan, unsigned worker, struct row_slice slice)
{
	struct picked **picked = &scan->picked[worker];

	TRY(make_room(scan, picked));
	TRY(pick_slice(scan->selection, slice, *picked));
	return scan->steps.width && scan->selection->cuts_intervals
		       ? visit_pieces(scan, worker, *picked)
		       : scan->visit(scan->context, worker, *picked);
}

static struct pidx_error *scan_block(void *context, unsigned worker, size_t item)
{
	struct scan *scan = context;

	if (item >= scan->blocks.count)
		return scan_totals(scan, worker, scan->totals.at[item - scan->blocks.count]);
	return scan_slice(scan, worker, (struct row_slice){ scan->blocks.at[item], 0, BLOCK_ROWS });
}

static struct pidx_error *scan_set(void *context, unsigned worker, size_t set)
{
	struct scan *scan = context;
	const struct slice_sets *sets = scan->sets;

	TRY(scan->set_visitor->begin(scan->context, worker, set));
	for (size_t i = set ? sets->ends.at[set - 1] : 0; i < sets->ends.at[set]; i++)
		TRY(scan_slice(scan, worker, sets->slices.at[i]));
	return scan->set_visitor->end(scan->context, worker, set);
}

static int compare_pids(const void *a, const void *b)
{
	return COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

static bool meets_times(spans times, const struct index_block *block)
{
	vec_each(span, &times)
		if (span->first <= block->last_time && span->last >= block->first_time)
			return true;
	return !times.count;
}

static bool needs_each_sample(const struct selection *selection)
{
	return selection->plan->windows.count || selection->plan->cpus.count ||
	       selection->one_in > 1 || selection->needs & FIELD_OF_EACH_SAMPLE;
}

struct pidx_error *selection_blocks(const struct selection *selection, bool each_sample,
				    vec_u32 *out)
{
	struct pidx_index *index = selection->index;
	const vec_bool *with_leaves = &selection->places.blocks;
	SCOPED_VEC(int32_t) pids = { 0 };

	each_sample |= needs_each_sample(selection) || with_leaves->count;
	TRY(index_load(index, INDEX_NEEDS(BLOCKS)));
	for (size_t i = 0; i < selection->threads.count; i++)
		if (selection->threads.at[i])
			TRY(vec_push(&pids, index->tables.threads[i].pid));
	vec_sort(&pids, compare_pids);
	for (uint32_t i = 0; i < index_count(index, ARRAY_BLOCKS); i++) {
		const struct index_block *block = &index->tables.blocks[i];
		size_t below = COUNT_BEFORE(pids.at, pids.count, pid, *pid < block->first_pid);

		if (!(block->flags & (each_sample ? BLOCK_TOTALS : BLOCK_SUMMED)) &&
		    meets_times(selection_times(selection, index_part_of(index, ARRAY_BLOCKS, i)),
				block) &&
		    (!selection->threads.count ||
		     (below < pids.count && pids.at[below] <= block->last_pid)) &&
		    (!with_leaves->count || with_leaves->at[i]))
			TRY(vec_push(out, i));
	}
	return NULL;
}

static void scan_deinit(struct scan *scan)
{
	vec_deinit(&scan->blocks);
	vec_deinit(&scan->totals);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		free(scan->picked[i]);
}

/* Takes the totals by name where they will do, and else the blocks. */
static struct pidx_error *list_blocks(struct scan *scan, bool each_sample, uint64_t *rows)
{
	const struct selection *selection = scan->selection;
	const struct pidx_index *index = selection->index;
	bool takes_totals = !each_sample && !needs_each_sample(selection) &&
			    !(selection->needs & FIELD_OF_EACH_THREAD) &&
			    !selection->plan->pids.count && !selection->plan->tids.count;
	SCOPED(vec_deinit) vec_bool is_summed = { 0 };
	size_t kept = 0;

	TRY(vec_resize(&is_summed, index->part_count));
	for (size_t i = 0; takes_totals && i < index->part_count; i++) {
		size_t before = scan->totals.count;

		TRY(comm_totals_list(&index->parts[i], &scan->totals));
		is_summed.at[i] = scan->totals.count > before;
	}
	TRY(selection_blocks(selection, each_sample, &scan->blocks));
	vec_each(block, &scan->blocks)
		if (!is_summed.at[index_part_of(index, ARRAY_BLOCKS, *block) - index->parts])
			scan->blocks.at[kept++] = *block;
	scan->blocks.count = kept;
	*rows = count_rows(index, &scan->blocks) / selection->one_in;
	vec_each(block, &scan->totals)
		*rows += block->rows;
	return NULL;
}

struct pidx_error *selection_count(const struct selection *selection, bool each_sample,
				   uint64_t *rows)
{
	SCOPED(scan_deinit) struct scan scan = { .selection = selection };

	return list_blocks(&scan, each_sample, rows);
}

static struct pidx_error *run_scan(struct scan *scan, bool each_sample)
{
	const struct selection *selection = scan->selection;
	uint64_t rows;

	TRY(list_blocks(scan, each_sample, &rows));
	return parallel_for(jobs_if(rows >= ROWS_PER_JOB, selection->plan->jobs),
			    scan->blocks.count + scan->totals.count, scan_block, scan);
}

static struct scan scan_by_keys(const struct selection *selection, selection_visitor *visit,
				void *context)
{
	const struct plan *plan = selection->plan;

	return (struct scan){ .selection = selection,
			      .visit = visit,
			      .context = context,
			      .steps.width =
				      plan->has_key[PIDX_KEY_TIME] ? plan->time_quantum : 0 };
}

struct pidx_error *selection_scan(const struct selection *selection, bool each_sample,
				  selection_visitor *visit, void *context)
{
	SCOPED(scan_deinit) struct scan scan = scan_by_keys(selection, visit, context);

	return run_scan(&scan, each_sample);
}

struct pidx_error *selection_scan_sets(const struct selection *selection,
				       const struct slice_sets *sets,
				       const struct set_visitor *visitor, void *context)
{
	SCOPED(scan_deinit) struct scan scan = scan_by_keys(selection, visitor->visit, context);

	scan.sets = sets;
	scan.set_visitor = visitor;
	return parallel_for(selection->plan->jobs, sets->ends.count, scan_set, &scan);
}

struct pidx_error *selection_scan_steps(const struct selection *selection, struct time_steps steps,
					selection_visitor *visit, void *context)
{
	SCOPED(scan_deinit)
	struct scan scan = { .selection = selection,
			     .visit = visit,
			     .context = context,
			     .steps = steps,
			     .are_relative = true };

	return run_scan(&scan, true);
}
