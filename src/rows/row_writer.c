/* Turning one thread's rows into blocks and columns. */
#include "rows/block_rows.h"
#include "rows/set.h"

struct row_buffer {
	struct block_rows block;
	struct index_block listed;
	uint64_t has[BLOCK_ROWS];		    /* a bit for each column */
	vec_u64 numbers[ROW_SET_SAMPLE_COLUMN + 1]; /* by column, of the rows that have one */
	vec_u64 present;
	vec_u32 item_plus_one; /* by the number of a string, in the column in hand */
	struct item_set items;
	vec_u8 encoded[HALVES];
};

_Static_assert((int)ROW_SET_SAMPLE_COLUMN == MOST_ROW_COLUMNS, "it follows those of the fields");

void row_writer_deinit(struct row_writer *writer)
{
	struct row_buffer *buffer = writer->buffer;

	if (!buffer)
		return;
	block_rows_deinit(&buffer->block);
	for (size_t i = 0; i < COUNT_OF(buffer->numbers); i++)
		vec_deinit(&buffer->numbers[i]);
	vec_deinit(&buffer->present);
	vec_deinit(&buffer->item_plus_one);
	item_set_deinit(&buffer->items);
	for (size_t half = 0; half < HALVES; half++)
		vec_deinit(&buffer->encoded[half]);
	free(buffer);
	writer->buffer = NULL;
}

static void widen(struct index_block *listed, const struct source_row *row, bool is_interval)
{
	uint64_t last = is_interval && row->time < PIDX_NO_TIME
				? interval_last(row->time, row->period)
				: row->time;

	if (!listed->rows++) {
		listed->first_time = listed->last_time = row->time;
		listed->first_pid = listed->last_pid = row->pid;
	}
	listed->first_time = row->time < listed->first_time ? row->time : listed->first_time;
	listed->last_time = last > listed->last_time ? last : listed->last_time;
	listed->first_pid = row->pid < listed->first_pid ? row->pid : listed->first_pid;
	listed->last_pid = row->pid > listed->last_pid ? row->pid : listed->last_pid;
}

struct pidx_error *row_writer_add(struct row_writer *writer, const struct source_row *row)
{
	if (!writer->buffer && !(writer->buffer = calloc(1, sizeof(*writer->buffer))))
		return error_no_memory();
	struct row_buffer *buffer = writer->buffer;

	for (uint32_t left = row->has; left; left &= left - 1)
		TRY(vec_push(&buffer->numbers[__builtin_ctz(left)],
			     row->values[__builtin_ctz(left)]));
	if (row->sample)
		TRY(vec_push(&buffer->numbers[ROW_SET_SAMPLE_COLUMN], row->sample - 1));
	buffer->has[buffer->block.count] = row->has | (uint64_t) !!row->sample
							      << ROW_SET_SAMPLE_COLUMN;
	if (row->aside_count)
		TRY(block_rows_add_aside(&buffer->block, row->aside, 0, row->aside_count));
	BLOCK_ROWS_ADD(&buffer->block, row, 1);
	widen(&buffer->listed, row, writer->rows->options.are_intervals);
	return buffer->block.count == BLOCK_ROWS ? row_writer_flush(writer) : NULL;
}

/* Adds the block to what describes the set. */
static struct pidx_error *list_block(struct rows *rows, const struct row_buffer *buffer,
				     uint32_t *number)
{
	const struct block_rows *block = &buffer->block;
	struct row_set_summary *summary = &rows->summary;
	SCOPED_LOCK(&rows->lock);

	for (size_t i = 0; i < block->count; i++) {
		uint64_t time = block->values[COLUMN_TIME][i],
			 period = block->values[COLUMN_PERIOD][i];
		struct pidx_weight *total = &rows->events.at[block->values[COLUMN_EVENT][i]].total;

		total->samples++;
		total->period = add_saturating(total->period, period);
		summary->flags |= block->values[COLUMN_CPU][i] ? ROW_SET_HAS_CPU : 0;
		if (time >= PIDX_NO_TIME)
			continue;
		uint64_t last = rows->options.are_intervals ? interval_last(time, period) : time;

		summary->first_time = time < summary->first_time ? time : summary->first_time;
		summary->last_time = last > summary->last_time ? last : summary->last_time;
	}
	*number = (uint32_t)rows->blocks.count;
	return vec_push(&rows->blocks, buffer->listed);
}

/* A stored column lists the strings that it uses, and numbers them by that list. */
static struct pidx_error *list_strings(struct rows *rows, struct row_buffer *buffer,
				       vec_u64 *numbers)
{
	SCOPED_LOCK(&rows->lock);

	buffer->item_plus_one.count = 0;
	TRY(vec_resize(&buffer->item_plus_one, rows->values.ends.count));
	vec_each(number, numbers) {
		uint32_t *item = &buffer->item_plus_one.at[*number];

		if (!*item) {
			TRY(item_set_add(&buffer->items, item_set_at(&rows->values, *number),
					 number));
			*item = (uint32_t)*number + 1;
		}
		*number = *item - 1;
	}
	return NULL;
}

static bool is_signed(const struct rows *rows, unsigned column)
{
	vec_each(field, &rows->fields)
		if (field->column == column && field->coding == CODING_SIGNED)
			return true;
	return false;
}

static struct pidx_error *put_column(struct rows *rows, struct row_buffer *buffer, uint32_t block,
				     unsigned column)
{
	vec_u64 *numbers = &buffer->numbers[column];
	vec_u8 *encoded = &buffer->encoded[0];

	TRY(vec_resize(&buffer->present, buffer->listed.rows));
	for (size_t i = 0; i < buffer->present.count; i++)
		buffer->present.at[i] = buffer->has[i] >> column & 1;
	if ((uint64_t)rows->string_columns >> column & 1)
		TRY(list_strings(rows, buffer, numbers));
	if (is_signed(rows, column))
		vec_each(number, numbers)
			*number ^= SIGN_FLIP;
	const vec_u64 columns[VALUES_COLUMNS] = {
		[VALUES_PRESENT] = buffer->present, [VALUES_NUMBERS] = *numbers
	};

	TRY(field_value_encode(&buffer->items, columns, VALUES_COLUMNS, encoded));
	item_set_clear(&buffer->items);
	numbers->count = 0;
	return rows_put(rows, DB_FIELDS, index_key_of_column(block, column),
			(struct bytes){ encoded->at, encoded->count });
}

struct pidx_error *row_writer_flush(struct row_writer *writer)
{
	struct row_buffer *buffer = writer->buffer;
	uint32_t number;

	if (!buffer || !buffer->block.count)
		return NULL;
	TRY(list_block(writer->rows, buffer, &number));
	TRY(block_rows_encode(&buffer->block, buffer->encoded));
	for (enum block_half half = 0; half < HALVES; half++)
		TRY(rows_put(
			writer->rows, index_block_database(&buffer->listed, half),
			index_key_of_block(&buffer->listed, number),
			(struct bytes){ buffer->encoded[half].at, buffer->encoded[half].count }));
	for (unsigned column = 0; column < COUNT_OF(buffer->numbers); column++)
		if (buffer->numbers[column].count)
			TRY(put_column(writer->rows, buffer, number, column));
	buffer->listed = (struct index_block){ 0 };
	return NULL;
}
