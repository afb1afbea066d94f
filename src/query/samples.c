/*
 * The selected samples in time order. Blocks are opened as their times come, and merged through a
 * heap, so memory follows the number of blocks that overlap and not the size of the recording.
 */
#include "query/samples.h"

#include "base/sort.h"

enum {
	BATCH = 1024
};

struct open_block {
	size_t next;
	uint64_t shift; /* of its part */
	uint64_t time;	/* of the next, shifted */
	struct loaded_fields loaded;
	struct picked picked; /* its rows are in time order */
};

struct part_clock {
	uint64_t shift; /* to the time that all parts share */
	bool has_date;
};

struct sample_stream {
	const struct selection *selection;
	struct pidx_index *index;
	VEC(struct part_clock) clocks;
	struct sample_reader reader; /* of samples_next */
	size_t next_row;
	struct labels labels;
	vec_field fields;
	vec_keyed waiting; /* blocks, by their first time */
	size_t next_waiting;
	VEC(struct open_block *) heap;
	vec_keyed order, spare;
};

void sample_reader_deinit(struct sample_reader *reader)
{
	speller_deinit(&reader->speller);
	vec_deinit(&reader->rows);
	vec_deinit(&reader->aside);
	vec_deinit(&reader->labels);
	vec_deinit(&reader->loaded);
	vec_deinit(&reader->values);
}

static void close_block(struct open_block **open)
{
	if (*open)
		loaded_fields_deinit(&(*open)->loaded);
	free(*open);
}

void samples_close(struct sample_stream *stream)
{
	if (!stream)
		return;
	labels_deinit(&stream->labels);
	sample_reader_deinit(&stream->reader);
	vec_each(open, &stream->heap)
		close_block(open);
	vec_deinit(&stream->fields);
	vec_deinit(&stream->heap);
	vec_deinit(&stream->clocks);
	vec_deinit(&stream->waiting);
	vec_deinit(&stream->order);
	vec_deinit(&stream->spare);
	free(stream);
}

/* The header tells, and not the offset, which older indexes guessed from the time of the file. */
static bool has_date(const struct pidx_index *index)
{
	return strstr(index_string(index, index->summary.header), "\nreference time: ");
}

/* Recordings share the date if all have one, or else the clock of their one host. Failing both,
 * they start together. */
static struct pidx_error *align_clocks(const struct pidx_index *index, struct sample_stream *stream)
{
	bool all_dated = index->is_joined, one_host = true;

	for (const struct index_part *part = index->parts; part < index->parts + index->part_count;
	     part++) {
		TRY(vec_push(&stream->clocks,
			     (struct part_clock){ .has_date = has_date(part->index) }));
		all_dated &= stream->clocks.at[stream->clocks.count - 1].has_date;
		one_host &= strcmp(index_part_host(part), index_part_host(index->parts)) == 0;
	}
	for (size_t i = 0; i < stream->clocks.count; i++) {
		const struct index_summary *summary = &index->parts[i].index->summary;

		stream->clocks.at[i].shift = all_dated	? summary->wall_offset
					     : one_host ? 0
							: -summary->first_time;
	}
	return NULL;
}

static const struct part_clock *clock_of(const struct sample_stream *stream,
					 const struct index_part *part)
{
	return &stream->clocks.at[part - stream->index->parts];
}

static uint64_t shift_of(const struct sample_stream *stream, uint32_t block)
{
	return clock_of(stream, index_part_of(stream->index, ARRAY_BLOCKS, block))->shift;
}

/* Samples without a time stay last. */
static uint64_t shifted(uint64_t time, uint64_t shift)
{
	return time < PIDX_NO_TIME ? time + shift : time;
}

struct pidx_error *samples_open(const struct selection *selection, struct legend *legend,
				struct schema *schema, struct sample_stream **out)
{
	struct pidx_index *index = selection->index;
	struct sample_stream *stream = *out =
		aligned_alloc(_Alignof(struct sample_stream), sizeof(*stream));
	SCOPED(vec_deinit) vec_u32 blocks = { 0 };

	if (!stream)
		return error_no_memory();
	*stream = (struct sample_stream){ .selection = selection, .index = index };
	TRY(index_load(index, INDEX_NEEDS(THREADS) | INDEX_NEEDS(MAPPINGS)));
	TRY(sample_values_bind(&selection->scope, &stream->fields));
	vec_each(field, &stream->fields)
		TRY(schema_add_value(schema, field_column(field)));
	TRY(align_clocks(index, stream));
	TRY(labels_init(&stream->labels, legend));
	TRY(selection_blocks(stream->selection, true, &blocks));
	vec_each(block, &blocks)
		TRY(vec_push(&stream->waiting,
			     (struct keyed){ shifted(index->tables.blocks[*block].first_time,
						     shift_of(stream, *block)),
					     *block }));
	return sort_keyed(&stream->waiting, &stream->spare);
}

/* The numbers of blocks depend on the build's threads, but one thread wrote all rows of an order.
 */
static int compare_rows(const struct pidx_index *index, const struct open_block *a, size_t row_a,
			const struct open_block *b, size_t row_b)
{
	static const enum column_name ties[] = { COLUMN_CPU, COLUMN_EVENT, COLUMN_PERIOD,
						 COLUMN_MAPPING };
	const struct block *first = &a->picked.block, *second = &b->picked.block;
	int order = COMPARE(shifted(block_at(first, COLUMN_TIME, row_a), a->shift),
			    shifted(block_at(second, COLUMN_TIME, row_b), b->shift));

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

static bool comes_first(const struct pidx_index *index, const struct open_block *a,
			const struct open_block *b)
{
	return a->time != b->time ? a->time < b->time
				  : compare_rows(index, a, a->picked.rows[a->next], b,
						 b->picked.rows[b->next]) < 0;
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

static struct pidx_error *sort_rows(struct sample_stream *stream, struct open_block *open)
{
	vec_keyed *order = &stream->order;
	struct picked *picked = &open->picked;

	TRY(vec_resize(order, picked->count));
	for (size_t i = 0; i < picked->count; i++)
		order->at[i] =
			(struct keyed){ block_at(&picked->block, COLUMN_TIME, picked->rows[i]),
					picked->rows[i] };
	TRY(sort_keyed(order, &stream->spare));
	for (size_t first = 0, end; first < order->count; first = end) {
		for (end = first + 1;
		     end < order->count && order->at[end].key == order->at[first].key;)
			end++;
		if (end > first + 1)
			qsort_r(order->at + first, end - first, sizeof(*order->at), compare_ties,
				&(struct tie_context){ stream->index, open });
	}
	for (size_t i = 0; i < picked->count; i++)
		picked->rows[i] = (uint16_t)order->at[i].value;
	return NULL;
}

static uint64_t next_time(const struct open_block *open)
{
	return shifted(block_at(&open->picked.block, COLUMN_TIME, open->picked.rows[open->next]),
		       open->shift);
}

static struct pidx_error *open_next_block(struct sample_stream *stream)
{
	uint32_t number = (uint32_t)stream->waiting.at[stream->next_waiting++].value;
	SCOPED(close_block)
	struct open_block *open = malloc(sizeof(*open) - sizeof(open->picked) +
					 selection_picked_size(stream->selection));

	if (!open)
		return error_no_memory();
	open->loaded = (struct loaded_fields){ 0 };
	open->next = 0;
	open->shift = shift_of(stream, number);
	TRY(selection_pick(stream->selection, number, &open->picked));
	if (!open->picked.count)
		return NULL;
	TRY(sample_values_load(&stream->fields, &open->picked, &open->loaded));
	TRY(sort_rows(stream, open));
	open->time = next_time(open);
	TRY(vec_push(&stream->heap, open));
	open = NULL;
	sift(stream->index, stream, stream->heap.count - 1);
	return NULL;
}

static inline struct pidx_error *copy_row(const struct sample_stream *stream,
					  const struct picked *picked, size_t row,
					  struct sample_reader *reader)
{
	const struct block *block = &picked->block;
	struct sample_row copy = { .time = block_at(block, COLUMN_TIME, row),
				   .period = block_at(block, COLUMN_PERIOD, row),
				   .part = picked->part,
				   .thread = (uint32_t)block_at(block, COLUMN_THREAD, row),
				   .stack = (uint32_t)block_at(block, COLUMN_STACK, row),
				   .mapping = (uint32_t)block_at(block, COLUMN_MAPPING, row),
				   .event = (uint32_t)block_at(block, COLUMN_EVENT, row),
				   .cpu = (int32_t)(block_at(block, COLUMN_CPU, row) - 1) };

	if (stream->labels.numbers_aside && has_aside(block, row)) {
		copy.aside = (uint32_t)reader->aside.count;
		TRY(index_copy_aside(stream->index, block, row, &reader->aside));
	}
	return vec_push(&reader->rows, copy);
}

struct pidx_error *samples_take(struct sample_stream *stream, struct sample_reader *reader,
				size_t most)
{
	reader->rows.count = reader->aside.count = reader->loaded.count = 0;
	reader->has_paths = reader->has_leaves = false;
	TRY(vec_push(&reader->aside, 0));
	while (stream && reader->rows.count < most) {
		while (stream->next_waiting < stream->waiting.count &&
		       (!stream->heap.count ||
			stream->waiting.at[stream->next_waiting].key <= stream->heap.at[0]->time))
			TRY(open_next_block(stream));
		if (!stream->heap.count)
			break;
		struct open_block *open = stream->heap.at[0];

		if (stream->fields.count)
			TRY(sample_values_copy(&stream->fields, &open->loaded,
					       open->picked.rows[open->next], &reader->loaded));
		TRY(copy_row(stream, &open->picked, open->picked.rows[open->next++], reader));
		if (open->next < open->picked.count) {
			open->time = next_time(open);
		} else {
			close_block(&open);
			stream->heap.at[0] = stream->heap.at[--stream->heap.count];
		}
		if (stream->heap.count > 1)
			sift(stream->index, stream, 0);
	}
	return NULL;
}

static struct pidx_error *spell_values(const vec_field *fields, struct sample_reader *reader,
				       size_t number)
{
	TRY(vec_resize(&reader->values, fields->count));
	for (size_t i = 0; i < fields->count; i++) {
		struct pidx_value loaded = reader->loaded.at[number * fields->count + i];

		TRY(field_cell(&fields->at[i], !loaded.missing, loaded.number,
			       &reader->values.at[i]));
	}
	reader->sample.values = reader->values.at;
	return NULL;
}

/* In a pass of their own, the loads for all rows overlap. */
static struct pidx_error *find_paths(struct pidx_index *index, struct sample_reader *reader)
{
	vec_each(row, &reader->rows)
		TRY(index_stack(index, row->stack, STACK_PATH, &row->path));
	reader->has_paths = true;
	return NULL;
}

static struct pidx_error *find_leaves(struct pidx_index *index, struct sample_reader *reader)
{
	vec_each(row, &reader->rows)
		TRY(index_stack(index, row->stack, STACK_LEAF, &row->leaf));
	vec_each(row, &reader->rows) {
		__builtin_prefetch(&index->tables.frames[row->leaf]);
		__builtin_prefetch(&index->tables.mappings[row->mapping]);
	}
	reader->has_leaves = true;
	return NULL;
}

struct pidx_error *samples_describe(const struct sample_stream *stream,
				    struct sample_reader *reader, size_t number)
{
	struct pidx_index *index = stream->index;
	const struct sample_row *row = &reader->rows.at[number];
	const struct index_thread *thread = &index->tables.threads[row->thread];
	const struct index_event *event = &index->tables.events[row->event];
	const struct part_clock *clock = clock_of(stream, row->part);
	bool is_dated = clock->has_date && row->time && row->time < PIDX_NO_TIME;

	if (!reader->has_paths)
		TRY(find_paths(index, reader));
	reader->shared_time = shifted(row->time, clock->shift);
	reader->sample = (struct pidx_sample){
		.time = row->time,
		.wall_time = is_dated ? row->time + row->part->index->summary.wall_offset : 0,
		.host = index_part_host(row->part),
		.comm = index_string(index, thread->comm),
		.event = index_string(index, event->name),
		.pid = thread->pid,
		.tid = thread->tid,
		.cpu = row->cpu,
		.thread = row->thread,
		.stack = row->path,
		.period = row->period,
		.has_stack = event->has_stacks,
		.unmapped = &reader->aside.at[row->aside + 1]
	};
	return stream->fields.count ? spell_values(&stream->fields, reader, number) : NULL;
}

struct pidx_error *samples_spell_stack(const struct sample_stream *stream,
				       struct sample_reader *reader, uint32_t stack,
				       struct spelling *out)
{
	return speller_spell(&reader->speller, &stream->labels, stack, out);
}

struct pidx_error *samples_place(const struct sample_stream *stream, struct sample_reader *reader,
				 size_t number)
{
	struct pidx_index *index = stream->index;
	const struct sample_row *row = &reader->rows.at[number];

	if (!reader->has_leaves)
		TRY(find_leaves(index, reader));
	uint32_t sampled = row->leaf;

	TRY(samples_describe(stream, reader, number));
	/* Unless frames are hidden, the leaf is the sampled one. */
	if (index_stored(index) != index)
		TRY(sampled_frame(index, row->stack, &sampled));
	reader->sample.address = frame_address(index, row->mapping, sampled);
	reader->sample.function =
		function_charged(index, stream->selection->plan, &index->tables.frames[row->leaf]);
	return NULL;
}

struct pidx_error *samples_spell(const struct sample_stream *stream, struct sample_reader *reader,
				 size_t number)
{
	struct spelling spelling;

	TRY(samples_place(stream, reader, number));
	TRY(samples_spell_stack(stream, reader, reader->sample.stack, &spelling));
	if (reader->speller.aside_count > reader->aside.at[reader->rows.at[number].aside])
		return index_damaged(stream->index, "a sample lacks addresses");
	TRY(vec_reserve(&reader->labels, spelling.count));
	for (size_t i = spelling.kept; i < spelling.count; i++)
		reader->labels.at[i] = spelling.steps[i].label;
	reader->sample.labels = reader->labels.at;
	reader->sample.depth = spelling.count;
	return NULL;
}

struct pidx_error *samples_next(struct sample_stream *stream, const struct pidx_sample **out)
{
	*out = NULL;
	if (stream && stream->next_row == stream->reader.rows.count) {
		stream->next_row = 0;
		TRY(samples_take(stream, &stream->reader, BATCH));
	}
	if (!stream || !stream->reader.rows.count)
		return NULL;
	TRY(samples_spell(stream, &stream->reader, stream->next_row++));
	*out = &stream->reader.sample;
	return NULL;
}
