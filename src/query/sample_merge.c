#include "query/sample_merge.h"

enum {
	BLOCKS_PER_JOB = 2 /* that are opened in one go */
};

/* A block whose time has come. */
struct merge_source {
	uint64_t time; /* of the next row */
	struct open_block *block;
	size_t next;
};

static void release_block(struct open_block *open)
{
	if (!open || --open->holders)
		return;
	loaded_fields_deinit(&open->loaded);
	free(open->times);
	free(open);
}

static void empty_batch(struct row_batch *batch)
{
	vec_each(open, &batch->blocks)
		release_block(*open);
	batch->blocks.count = batch->ranges.count = batch->count = 0;
}

void row_batch_deinit(struct row_batch *batch)
{
	empty_batch(batch);
	vec_deinit(&batch->ranges);
	vec_deinit(&batch->blocks);
}

void sample_merge_deinit(struct sample_merge *merge)
{
	vec_each(source, &merge->heap)
		release_block(source->block);
	for (size_t i = merge->next_ahead; i < merge->ahead.count; i++)
		release_block(merge->ahead.at[i]);
	vec_deinit(&merge->heap);
	vec_deinit(&merge->ahead);
	vec_deinit(&merge->clocks);
	vec_deinit(&merge->waiting);
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		vec_deinit(&merge->rooms[i].order);
		vec_deinit(&merge->rooms[i].spare);
	}
}

/* The header tells, and not the offset, which older indexes guessed from the time of the file. */
static bool has_date(const struct pidx_index *index)
{
	return strstr(index_string(index, index->summary.header), "\nreference time: ");
}

/* Recordings share the date if all have one, or else the clock of their one host. Failing both,
 * they start together. */
static struct pidx_error *align_clocks(const struct pidx_index *index, struct sample_merge *merge)
{
	bool all_dated = index->is_joined, one_host = true;

	for (const struct index_part *part = index->parts; part < index->parts + index->part_count;
	     part++) {
		TRY(vec_push(&merge->clocks,
			     (struct part_clock){ .has_date = has_date(part->index) }));
		all_dated &= merge->clocks.at[merge->clocks.count - 1].has_date;
		one_host &= strcmp(index_part_host(part), index_part_host(index->parts)) == 0;
	}
	for (size_t i = 0; i < merge->clocks.count; i++) {
		const struct index_summary *summary = &index->parts[i].index->summary;

		merge->clocks.at[i].shift = all_dated  ? summary->wall_offset
					    : one_host ? 0
						       : -summary->first_time;
	}
	return NULL;
}

static struct part_clock clock_of(const struct sample_merge *merge, uint32_t block)
{
	const struct pidx_index *index = merge->selection->index;

	return merge->clocks.at[index_part_of(index, ARRAY_BLOCKS, block) - index->parts];
}

struct pidx_error *sample_merge_init(struct sample_merge *merge, const struct selection *selection,
				     const vec_field *fields)
{
	const struct pidx_index *index = selection->index;
	SCOPED(vec_deinit) vec_u32 blocks = { 0 };

	merge->selection = selection;
	merge->fields = fields;
	TRY(align_clocks(index, merge));
	TRY(selection_blocks(selection, true, &blocks));
	vec_each(block, &blocks)
		TRY(vec_push(&merge->waiting,
			     (struct keyed){ shifted_time(index->tables.blocks[*block].first_time,
							  clock_of(merge, *block)),
					     *block }));
	return sort_keyed(&merge->waiting, &merge->rooms->spare);
}

/* The numbers of blocks depend on the build's threads, but one thread wrote all rows of an order.
 */
static int compare_rows(const struct pidx_index *index, const struct open_block *a, size_t row_a,
			const struct open_block *b, size_t row_b)
{
	static const enum column_name ties[] = { COLUMN_CPU, COLUMN_EVENT, COLUMN_PERIOD,
						 COLUMN_MAPPING };
	const struct block *first = &a->picked.block, *second = &b->picked.block;
	int order = COMPARE(shifted_time(block_at(first, COLUMN_TIME, row_a), a->clock),
			    shifted_time(block_at(second, COLUMN_TIME, row_b), b->clock));

	order = order ? order : COMPARE(a->picked.part, b->picked.part);
	if (!order)
		order = COMPARE(block_at(first, COLUMN_ORDER, row_a),
				block_at(second, COLUMN_ORDER, row_b));
	if (!order)
		order = COMPARE(index->tables.threads[block_at(first, COLUMN_THREAD, row_a)].tid,
				index->tables.threads[block_at(second, COLUMN_THREAD, row_b)].tid);
	for (size_t i = 0; !order && i < COUNT_OF(ties); i++)
		order = COMPARE(block_at(first, ties[i], row_a), block_at(second, ties[i], row_b));
	return order ? order : COMPARE(a->picked.number, b->picked.number);
}

static inline bool comes_first(const struct pidx_index *index, const struct merge_source *a,
			       const struct merge_source *b)
{
	if (__builtin_expect(a->time != b->time, 1))
		return a->time < b->time;
	return compare_rows(index, a->block, a->block->picked.rows[a->next], b->block,
			    b->block->picked.rows[b->next]) < 0;
}

/* Puts a source into the heap, whose place `at` is free. */
static inline void sift(struct sample_merge *merge, size_t at, struct merge_source moved)
{
	const struct pidx_index *index = merge->selection->index;
	struct merge_source *heap = merge->heap.at;
	size_t count = merge->heap.count;

	for (; at && comes_first(index, &moved, &heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count)
			child += comes_first(index, &heap[child + 1], &heap[child]);
		if (!comes_first(index, &heap[child], &moved))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

struct tie_context {
	const struct pidx_index *index;
	const struct open_block *open;
};

static int compare_ties(const void *first, const void *second, void *pointer)
{
	const struct tie_context *context = pointer;
	size_t a = ((const struct keyed *)first)->value, b = ((const struct keyed *)second)->value;
	int order = compare_rows(context->index, context->open, a, context->open, b);

	return order ? order : COMPARE(a, b);
}

static struct pidx_error *sort_rows(const struct pidx_index *index, struct sort_room *room,
				    struct open_block *open)
{
	vec_keyed *order = &room->order;
	struct picked *picked = &open->picked;

	TRY(vec_resize(order, picked->count));
	for (size_t i = 0; i < picked->count; i++)
		order->at[i] =
			(struct keyed){ block_at(&picked->block, COLUMN_TIME, picked->rows[i]),
					picked->rows[i] };
	TRY(sort_keyed(order, &room->spare));
	for (size_t first = 0, end; first < order->count; first = end) {
		for (end = first + 1;
		     end < order->count && order->at[end].key == order->at[first].key;)
			end++;
		if (end > first + 1)
			qsort_r(order->at + first, end - first, sizeof(*order->at), compare_ties,
				&(struct tie_context){ index, open });
	}
	if (!(open->times = malloc(picked->count * sizeof(*open->times))))
		return error_no_memory();
	picked->are_reordered = true;
	for (size_t i = 0; i < picked->count; i++) {
		picked->rows[i] = (uint16_t)order->at[i].value;
		open->times[i] = shifted_time(order->at[i].key, open->clock);
	}
	return NULL;
}

static void drop_block(struct open_block **open)
{
	release_block(*open);
}

static struct pidx_error *open_block(void *context, unsigned worker, size_t item)
{
	struct sample_merge *merge = context;
	uint32_t number = (uint32_t)merge->waiting.at[merge->next_waiting + item].value;
	SCOPED(drop_block)
	struct open_block *open = malloc(sizeof(*open) - sizeof(open->picked) +
					 selection_picked_size(merge->selection));

	if (!open)
		return error_no_memory();
	atomic_init(&open->holders, 1);
	open->last_batch = 0;
	open->clock = clock_of(merge, number);
	open->times = NULL;
	open->loaded = (struct loaded_fields){ 0 };
	TRY(selection_pick(merge->selection, number, &open->picked));
	if (!open->picked.count)
		return NULL;
	TRY(sample_values_load(merge->fields, &open->picked, &open->loaded));
	TRY(sort_rows(merge->selection->index, &merge->rooms[worker], open));
	merge->ahead.at[item] = open;
	open = NULL;
	return NULL;
}

static struct pidx_error *open_ahead(struct sample_merge *merge)
{
	struct jobs jobs = merge->selection->plan->jobs;
	size_t left = merge->waiting.count - merge->next_waiting,
	       most = (size_t)jobs.count * BLOCKS_PER_JOB;

	merge->next_ahead = merge->ahead.count = 0;
	TRY(vec_resize(&merge->ahead, left < most ? left : most));
	return parallel_for(jobs, merge->ahead.count, open_block, merge);
}

static struct pidx_error *admit_block(struct sample_merge *merge)
{
	if (merge->next_ahead == merge->ahead.count)
		TRY(open_ahead(merge));
	TRY(vec_reserve(&merge->heap, 1));
	struct open_block *open = merge->ahead.at[merge->next_ahead++];

	merge->next_waiting++;
	if (open)
		sift(merge, merge->heap.count++, (struct merge_source){ open->times[0], open, 0 });
	return NULL;
}

/* Takes the first row of the heap, and those after it that come before `bound` and all others. */
static inline struct pidx_error *take_range(struct sample_merge *merge, uint64_t bound, size_t most,
					    struct row_batch *batch)
{
	struct merge_source *heap = merge->heap.at;
	struct open_block *open = heap->block;
	size_t first = heap->next, next = first + 1, end = open->picked.count;

	for (size_t child = 1; child <= 2 && child < merge->heap.count; child++)
		bound = heap[child].time < bound ? heap[child].time : bound;
	while (next < end && next - first < most && open->times[next] < bound)
		next++;
	if (open->last_batch != merge->batches) {
		TRY(vec_push(&batch->blocks, open));
		open->last_batch = merge->batches;
		open->holders++;
	}
	TRY(vec_push(&batch->ranges,
		     (struct row_range){ open, (uint32_t)first, (uint32_t)(next - first) }));
	batch->count += next - first;
	if (next < end) {
		sift(merge, 0, (struct merge_source){ open->times[next], open, next });
		return NULL;
	}
	open->holders--; /* the batch still has it */
	if (--merge->heap.count)
		sift(merge, 0, heap[merge->heap.count]);
	return NULL;
}

struct pidx_error *sample_merge_take(struct sample_merge *merge, size_t most,
				     struct row_batch *batch)
{
	empty_batch(batch);
	merge->batches++;
	while (batch->count < most) {
		bool some_wait = merge->next_waiting < merge->waiting.count;
		uint64_t bound =
			some_wait ? merge->waiting.at[merge->next_waiting].key : UINT64_MAX;

		if (some_wait && (!merge->heap.count || bound <= merge->heap.at->time))
			TRY(admit_block(merge));
		else if (merge->heap.count)
			TRY(take_range(merge, bound, most - batch->count, batch));
		else
			break;
	}
	return NULL;
}
