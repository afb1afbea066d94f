#include "query/samples.h"

enum {
	BATCH = 1024,
	AHEAD = 4
};

struct sample_stream {
	struct sample_reader reader; /* of samples_next */
	struct sample_merge merge;
	const struct selection *selection;
	struct pidx_index *index;
	size_t next_row; /* of the reader */
	vec_field fields;
	struct labels labels;
};

void sample_reader_deinit(struct sample_reader *reader)
{
	speller_deinit(&reader->speller);
	row_batch_deinit(&reader->batch);
	vec_deinit(&reader->rows);
	vec_deinit(&reader->paths);
	vec_deinit(&reader->aside);
	vec_deinit(&reader->labels);
	vec_deinit(&reader->values);
}

void samples_close(struct sample_stream *stream)
{
	if (!stream)
		return;
	labels_deinit(&stream->labels);
	sample_reader_deinit(&stream->reader);
	sample_merge_deinit(&stream->merge);
	vec_deinit(&stream->fields);
	free(stream);
}

struct pidx_error *samples_open(const struct selection *selection, struct legend *legend,
				struct schema *schema, struct sample_stream **out)
{
	struct pidx_index *index = selection->index;
	struct sample_stream *stream = *out =
		aligned_alloc(_Alignof(struct sample_stream), sizeof(*stream));

	if (!stream)
		return error_no_memory();
	*stream = (struct sample_stream){ .selection = selection, .index = index };
	TRY(index_load(index, INDEX_NEEDS(THREADS) | INDEX_NEEDS(MAPPINGS)));
	TRY(sample_values_bind(&selection->scope, &stream->fields));
	vec_each(field, &stream->fields)
		TRY(schema_add_value(schema, field_column(field)));
	TRY(labels_init(&stream->labels, legend));
	return sample_merge_init(&stream->merge, selection, &stream->fields);
}

struct pidx_error *samples_take(struct sample_stream *stream, struct sample_reader *reader,
				size_t most)
{
	reader->has_rows = reader->has_leaves = false;
	reader->described = SIZE_MAX;
	return stream ? sample_merge_take(&stream->merge, most, &reader->batch) : NULL;
}

/* The paths have a pass of their own, so that the loads for all rows overlap. */
struct pidx_error *samples_list_rows(const struct sample_stream *stream,
				     struct sample_reader *reader)
{
	if (reader->has_rows || !reader->batch.count)
		return NULL;
	TRY(vec_resize(&reader->rows, reader->batch.count));
	TRY(vec_resize(&reader->paths, reader->batch.count));
	TRY(vec_resize(&reader->values, stream->fields.count));
	struct sample_row *next = reader->rows.at;
	uint32_t *path = reader->paths.at;

	vec_each(range, &reader->batch.ranges) {
		const struct picked *picked = &range->block->picked;

		for (size_t i = range->first; i < range->first + range->count; i++, next++) {
			next->block = range->block;
			next->row = picked->rows[i];
			*path++ = next->stack =
				(uint32_t)block_at(&picked->block, COLUMN_STACK, next->row);
		}
	}
	TRY(index_stacks(stream->index, STACK_PATH, reader->paths.at, reader->paths.count));
	reader->has_rows = true;
	return NULL;
}

static struct pidx_error *find_leaves(struct pidx_index *index, struct sample_reader *reader)
{
	vec_each(row, &reader->rows)
		TRY(index_stack(index, row->stack, STACK_LEAF, &row->leaf));
	vec_each(row, &reader->rows) {
		row->mapping =
			(uint32_t)block_at(&row->block->picked.block, COLUMN_MAPPING, row->row);
		__builtin_prefetch(&index->tables.frames[row->leaf]);
		__builtin_prefetch(&index->tables.mappings[row->mapping]);
	}
	reader->has_leaves = true;
	return NULL;
}

static struct pidx_error *find_unmapped(const struct sample_stream *stream,
					struct sample_reader *reader, const struct block *block,
					size_t row)
{
	reader->sample.unmapped_count = 0;
	if (!stream->labels.numbers_aside || !has_aside(block, row))
		return NULL;
	reader->aside.count = 0;
	TRY(index_copy_aside(stream->index, block, row, &reader->aside));
	reader->sample.unmapped = reader->aside.at + 1;
	reader->sample.unmapped_count = reader->aside.count - 1;
	return NULL;
}

struct pidx_error *samples_describe(const struct sample_stream *stream,
				    struct sample_reader *reader, size_t number)
{
	if (reader->described == number)
		return NULL;
	if (!reader->has_rows)
		TRY(samples_list_rows(stream, reader));
	const struct index_tables *tables = &stream->index->tables;
	const struct open_block *open = reader->rows.at[number].block;
	const struct block *block = &open->picked.block;
	size_t row = reader->rows.at[number].row;
	uint64_t time = block_at(block, COLUMN_TIME, row);
	const struct index_thread *thread = &tables->threads[block_at(block, COLUMN_THREAD, row)];
	const struct index_event *event = &tables->events[block_at(block, COLUMN_EVENT, row)];
	bool is_dated = open->clock.has_date && time && time < PIDX_NO_TIME;
	struct pidx_sample *sample = &reader->sample;

	/* Member by member, since gcc would clear the whole with a slow string instruction. */
	reader->shared_time = shifted_time(time, open->clock);
	sample->time = time;
	sample->wall_time = is_dated ? time + open->picked.part->index->summary.wall_offset : 0;
	sample->host = index_part_host(open->picked.part);
	sample->comm = tables->strings + thread->comm;
	sample->event = tables->strings + event->name;
	sample->pid = thread->pid;
	sample->tid = thread->tid;
	sample->cpu = (int32_t)(block_at(block, COLUMN_CPU, row) - 1);
	sample->thread = (uint32_t)(thread - tables->threads);
	sample->stack = reader->paths.at[number];
	sample->period = block_at(block, COLUMN_PERIOD, row);
	sample->address = sample->depth = sample->function = 0;
	sample->has_stack = event->has_stacks;
	sample->labels = NULL;
	sample->values = reader->values.at;
	TRY(find_unmapped(stream, reader, block, row));
	if (stream->fields.count)
		sample_values_copy(&stream->fields, &open->loaded, row, reader->values.at);
	if (stream->fields.count && reader->rows.count - number > AHEAD) {
		const struct sample_row *soon = &reader->rows.at[number + AHEAD];

		sample_values_fetch(&stream->fields, &soon->block->loaded, soon->row);
	}
	reader->described = number;
	return NULL;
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

	TRY(samples_describe(stream, reader, number));
	if (!reader->has_leaves)
		TRY(find_leaves(index, reader));
	const struct sample_row *row = &reader->rows.at[number];
	uint32_t sampled = row->leaf;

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
	if (reader->speller.aside_count > reader->sample.unmapped_count)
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
	if (stream && stream->next_row == stream->reader.batch.count) {
		stream->next_row = 0;
		TRY(samples_take(stream, &stream->reader, BATCH));
	}
	if (!stream || !stream->reader.batch.count)
		return NULL;
	TRY(samples_spell(stream, &stream->reader, stream->next_row++));
	*out = &stream->reader.sample;
	return NULL;
}
