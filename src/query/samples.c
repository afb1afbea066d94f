/*
 * The selected samples in time order. Blocks are opened as their times come, and merged through a
 * heap, so memory follows the number of blocks that overlap and not the size of the recording.
 */
#include "base/sort.h"
#include "query/speller.h"

struct open_block {
	struct picked picked; /* its rows are in time order */
	size_t next;
	uint64_t shift; /* to the time that all recordings share */
};

struct sample_stream {
	struct labels labels;
	struct speller speller;
	vec_keyed waiting; /* blocks, by their first time */
	size_t next_waiting;
	VEC(struct open_block *) heap;
	vec_keyed order, spare;
	vec_u64 aside;
	vec_u32 frames;
	struct pidx_sample sample;
};

void samples_close(struct sample_stream *stream)
{
	if (!stream)
		return;
	labels_deinit(&stream->labels);
	speller_deinit(&stream->speller);
	vec_each(open, &stream->heap)
		free(*open);
	vec_deinit(&stream->heap);
	vec_deinit(&stream->waiting);
	vec_deinit(&stream->order);
	vec_deinit(&stream->spare);
	vec_deinit(&stream->aside);
	vec_deinit(&stream->frames);
	free(stream);
}

static uint64_t shift_of(const struct pidx_index *index, uint32_t block)
{
	return index->is_joined
		       ? index_part_of(index, ARRAY_BLOCKS, block)->index->summary.wall_offset
		       : 0;
}

struct pidx_error *samples_open(struct report *report)
{
	struct pidx_index *index = report->index;
	struct sample_stream *stream = report->stream =
		aligned_alloc(_Alignof(struct sample_stream), sizeof(*stream));
	SCOPED(vec_deinit) vec_u32 blocks = { 0 };

	if (!stream)
		return error_no_memory();
	memset(stream, 0, sizeof(*stream));
	TRY(index_load(index, INDEX_NEEDS(THREADS) | INDEX_NEEDS(MAPPINGS)));
	TRY(labels_init(&stream->labels, report));
	TRY(selection_blocks(&report->selection, true, &blocks));
	vec_each(block, &blocks)
		TRY(vec_push(&stream->waiting,
			     (struct keyed){ index->tables.blocks[*block].first_time +
						     shift_of(index, *block),
					     *block }));
	return sort_keyed(&stream->waiting, &stream->spare);
}

/* Samples of one time go by what they are, since the order of blocks depends on the build's
 * threads. */
static int compare_rows(const struct pidx_index *index, const struct open_block *a, size_t row_a,
			const struct open_block *b, size_t row_b)
{
	static const enum column_name ties[] = { COLUMN_CPU, COLUMN_EVENT, COLUMN_PERIOD,
						 COLUMN_MAPPING };
	const struct block *first = &a->picked.block, *second = &b->picked.block;
	int order = COMPARE(block_at(first, COLUMN_TIME, row_a) + a->shift,
			    block_at(second, COLUMN_TIME, row_b) + b->shift);

	if (!order)
		order = COMPARE(index->tables.threads[block_at(first, COLUMN_THREAD, row_a)].tid,
				index->tables.threads[block_at(second, COLUMN_THREAD, row_b)].tid);
	for (size_t i = 0; !order && i < COUNT_OF(ties); i++)
		order = COMPARE(block_at(first, ties[i], row_a), block_at(second, ties[i], row_b));
	return order ? order : COMPARE(a->picked.part, b->picked.part);
}

static bool comes_first(const struct pidx_index *index, const struct open_block *a,
			const struct open_block *b)
{
	return compare_rows(index, a, a->picked.rows[a->next], b, b->picked.rows[b->next]) < 0;
}

static void sift(const struct pidx_index *index, struct sample_stream *stream, size_t at)
{
	struct open_block **heap = stream->heap.at, *moved = heap[at];

	for (; at && comes_first(index, moved, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	for (size_t child; (child = 2 * at + 1) < stream->heap.count; at = child) {
		child += child + 1 < stream->heap.count &&
			 comes_first(index, heap[child + 1], heap[child]);
		if (!comes_first(index, heap[child], moved))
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

static struct pidx_error *sort_rows(struct report *report, struct open_block *open)
{
	vec_keyed *order = &report->stream->order;
	struct picked *picked = &open->picked;

	TRY(vec_resize(order, picked->count));
	for (size_t i = 0; i < picked->count; i++)
		order->at[i] =
			(struct keyed){ block_at(&picked->block, COLUMN_TIME, picked->rows[i]),
					picked->rows[i] };
	TRY(sort_keyed(order, &report->stream->spare));
	for (size_t first = 0, end; first < order->count; first = end) {
		for (end = first + 1;
		     end < order->count && order->at[end].key == order->at[first].key;)
			end++;
		if (end > first + 1)
			qsort_r(order->at + first, end - first, sizeof(*order->at), compare_ties,
				&(struct tie_context){ report->index, open });
	}
	for (size_t i = 0; i < picked->count; i++)
		picked->rows[i] = (uint16_t)order->at[i].value;
	return NULL;
}

static struct pidx_error *open_next_block(struct report *report)
{
	struct sample_stream *stream = report->stream;
	uint32_t number = (uint32_t)stream->waiting.at[stream->next_waiting++].value;
	SCOPED(release_memory) struct open_block *open = malloc(sizeof(*open));

	if (!open)
		return error_no_memory();
	open->next = 0;
	open->shift = shift_of(report->index, number);
	TRY(selection_pick(&report->selection, number, &open->picked));
	if (!open->picked.count)
		return NULL;
	TRY(sort_rows(report, open));
	TRY(vec_push(&stream->heap, open));
	open = NULL;
	sift(report->index, stream, stream->heap.count - 1);
	return NULL;
}

static struct pidx_error *describe_sample(struct report *report, const struct picked *picked,
					  size_t row)
{
	struct sample_stream *stream = report->stream;
	struct pidx_index *index = report->index;
	const struct block *block = &picked->block;
	uint32_t stack = (uint32_t)block_at(block, COLUMN_STACK, row),
		 number = (uint32_t)block_at(block, COLUMN_THREAD, row);
	const struct index_thread *thread = &index->tables.threads[number];
	const struct index_event *event = &index->tables.events[block_at(block, COLUMN_EVENT, row)];
	uint64_t time = block_at(block, COLUMN_TIME, row);
	struct spelling spelling;
	struct index_node leaf;

	stream->aside.count = stream->frames.count = 0;
	if (report->plan.query.view == PIDX_VIEW_SAMPLES)
		TRY(speller_copy_aside(index, block, row, &stream->aside));
	if (stream->aside.count)
		TRY(speller_list_aside(report, &stream->aside));
	TRY(speller_spell(&stream->speller, report, &stream->labels, stack,
			  stream->aside.count ? stream->aside.at : NULL, &spelling));
	TRY(vec_reserve(&stream->frames, spelling.count));
	for (size_t i = 0; i < spelling.count; i++)
		stream->frames.at[i] = spelling.steps[spelling.count - 1 - i].label;
	TRY(index_node(index, stack, &leaf));
	stream->sample =
		(struct pidx_sample){ .time = time,
				      .wall_time = time + picked->part->index->summary.wall_offset,
				      .host = index_part_host(picked->part),
				      .comm = index_string(index, thread->comm),
				      .event = index_string(index, event->name),
				      .pid = thread->pid,
				      .tid = thread->tid,
				      .cpu = (int32_t)(block_at(block, COLUMN_CPU, row) - 1),
				      .thread = number,
				      .stack = stack,
				      .period = block_at(block, COLUMN_PERIOD, row),
				      .address = row_address(index, block, row, leaf.frame),
				      .has_stack = event->has_stacks,
				      .labels = stream->frames.at,
				      .depth = spelling.count };
	return NULL;
}

static uint64_t next_time(const struct open_block *open)
{
	return block_at(&open->picked.block, COLUMN_TIME, open->picked.rows[open->next]) +
	       open->shift;
}

struct pidx_error *pidx_report_next_sample(struct pidx_report *public,
					   const struct pidx_sample **out)
{
	struct report *report = (struct report *)public;
	struct sample_stream *stream = report->stream;

	*out = NULL;
	while (stream && stream->next_waiting < stream->waiting.count &&
	       (!stream->heap.count ||
		stream->waiting.at[stream->next_waiting].key <= next_time(stream->heap.at[0])))
		TRY(open_next_block(report));
	if (!stream || !stream->heap.count)
		return NULL;
	struct open_block *open = stream->heap.at[0];

	TRY(describe_sample(report, &open->picked, open->picked.rows[open->next++]));
	if (open->next == open->picked.count) {
		free(open);
		stream->heap.at[0] = stream->heap.at[--stream->heap.count];
	}
	if (stream->heap.count)
		sift(report->index, stream, 0);
	*out = &stream->sample;
	return NULL;
}
