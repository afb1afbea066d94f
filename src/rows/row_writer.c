/* Turning one thread's rows into blocks and columns. */
#include "base/arena.h"
#include "rows/block_rows.h"
#include "rows/set.h"

enum {
	BUFFER_COLUMNS = ROW_SET_SAMPLE_COLUMN + 1
};

struct row_buffer {
	struct block_rows block;
	struct index_block listed;
	/* By column and row, and padded as those of the block. Most are never touched. */
	uint64_t (*values)[BLOCK_ROWS + 8];
	uint64_t has[BLOCK_ROWS];	 /* a bit for each column in which the row has a value */
	uint16_t kept[BLOCK_ROWS];	 /* the rows that have a value in the column in hand */
	uint8_t present[BLOCK_ROWS / 8]; /* the same, as bits */
	struct block_column column;	 /* the one in hand. Its numbers are among `values` */
	vec_u32 item_plus_one;		 /* by the number of a string, in the column in hand */
	struct item_set items;
	vec_u8 encoded[HALVES];
};

struct row_total {
	/* Whole words, since reading one that was just written in parts would stall. */
	struct row_total_key {
		uint64_t value; /* of the column that is kept */
		uint64_t thread_and_stack, rest;
	} key;
	struct source_row example; /* what it points to is gone */
	struct pidx_weight weight;
};

enum {
	RECENT_TOTALS = 1024
};

struct row_totals {
	unsigned column; /* the one that is kept */
	DICT(struct row_total) sums;
	uint32_t recent[RECENT_TOTALS]; /* in `sums`, by a quick hash; may be stale */
};

_Static_assert((int)ROW_SET_SAMPLE_COLUMN == MOST_ROW_COLUMNS, "it follows those of the fields");

void row_writer_deinit(struct row_writer *writer)
{
	struct row_buffer *buffer = writer->buffer;

	if (writer->totals)
		dict_deinit(&writer->totals->sums);
	free(writer->totals);
	writer->totals = NULL;
	if (!buffer)
		return;
	block_rows_deinit(&buffer->block);
	free(buffer->values);
	vec_deinit(&buffer->item_plus_one);
	item_set_deinit(&buffer->items);
	for (size_t half = 0; half < HALVES; half++)
		vec_deinit(&buffer->encoded[half]);
	free(buffer);
	writer->buffer = NULL;
}

static inline __attribute__((always_inline)) struct pidx_error *
add_row(struct row_buffer *buffer, const struct source_row *row, uint64_t samples)
{
	size_t number = buffer->block.count;
	uint64_t *column = &buffer->values[0][number];
	const uint64_t *value = row->values;

	/* Those that it lacks are dropped later. */
	for (uint32_t left = row->has; left; left >>= 1, column += COUNT_OF(*buffer->values))
		*column = *value++;
	buffer->has[number] = row->has;
	if (row->sample) {
		buffer->values[ROW_SET_SAMPLE_COLUMN][number] = row->sample - 1;
		buffer->has[number] |= 1ULL << ROW_SET_SAMPLE_COLUMN;
	}
	if (!number || row->pid < buffer->listed.first_pid)
		buffer->listed.first_pid = row->pid;
	if (!number || row->pid > buffer->listed.last_pid)
		buffer->listed.last_pid = row->pid;
	if (row->aside_count)
		TRY(block_rows_add_aside(&buffer->block, row->aside, 0, row->aside_count));
	BLOCK_ROWS_ADD(&buffer->block, row, samples);
	return NULL;
}

/* What a block adds to the description of its set. */
struct block_sums {
	VEC(struct pidx_weight) by_event;
	uint64_t last_time; /* of the rows that have a time */
	bool has_cpu;
};

static void block_sums_deinit(struct block_sums *sums)
{
	vec_deinit(&sums->by_event);
}

/* Sets the times of the listed block too. */
static void sum_block(const struct rows *rows, struct row_buffer *buffer, struct block_sums *out)
{
	const struct block_rows *block = &buffer->block;
	const uint64_t *events = block->values[COLUMN_EVENT];
	uint64_t first_time = UINT64_MAX, last_time = 0, last_none = 0, cpus = 0;

	for (size_t first = 0, i = 0; first < block->count; first = i) {
		struct pidx_weight *total = &out->by_event.at[events[first]];
		uint64_t sum = total->period;

		for (; i < block->count && events[i] == events[first]; i++) {
			uint64_t time = block->values[COLUMN_TIME][i],
				 period = block->values[COLUMN_PERIOD][i];

			sum = add_saturating(sum, period);
			cpus |= block->values[COLUMN_CPU][i];
			first_time = time < first_time ? time : first_time;
			if (time >= PIDX_NO_TIME) {
				last_none = time > last_none ? time : last_none;
				continue;
			}
			time = rows->options.are_intervals ? interval_last(time, period) : time;
			last_time = time > last_time ? time : last_time;
		}
		*total = (struct pidx_weight){ .samples = total->samples + i - first,
					       .period = sum };
	}
	buffer->listed.first_time = first_time;
	buffer->listed.last_time = last_none > last_time ? last_none : last_time;
	out->last_time = last_time;
	out->has_cpu = cpus;
}

/* Adds the block to what describes the set. */
static struct pidx_error *list_block(struct rows *rows, struct row_buffer *buffer, uint32_t *number)
{
	SCOPED(block_sums_deinit) struct block_sums sums = { 0 };
	struct row_set_summary *summary = &rows->summary;
	const struct index_block *listed = &buffer->listed;

	TRY(vec_resize(&sums.by_event, rows->events.count));
	sum_block(rows, buffer, &sums);
	SCOPED_LOCK(&rows->lock);

	*number = (uint32_t)rows->blocks.count;
	TRY(vec_push(&rows->blocks, *listed));
	if (listed->flags & BLOCK_TOTALS)
		return NULL;
	for (size_t i = 0; i < sums.by_event.count; i++) {
		struct pidx_weight *total = &rows->events.at[i].total;

		total->samples += sums.by_event.at[i].samples;
		total->period = add_saturating(total->period, sums.by_event.at[i].period);
	}
	summary->flags |= sums.has_cpu ? ROW_SET_HAS_CPU : 0;
	if (listed->first_time < summary->first_time && listed->first_time < PIDX_NO_TIME)
		summary->first_time = listed->first_time;
	summary->last_time =
		sums.last_time > summary->last_time ? sums.last_time : summary->last_time;
	return NULL;
}

static struct pidx_error *list_string(struct rows *rows, struct row_buffer *buffer, uint64_t string)
{
	uint64_t item;
	SCOPED_LOCK(&rows->lock);

	TRY(vec_resize(&buffer->item_plus_one, rows->values.ends.count));
	TRY(item_set_add(&buffer->items, item_set_at(&rows->values, string), &item));
	buffer->item_plus_one.at[string] = (uint32_t)item + 1;
	return NULL;
}

/* A stored column lists the strings that it uses, and numbers them by that list. */
static struct pidx_error *list_strings(struct rows *rows, struct row_buffer *buffer,
				       vec_u64 numbers)
{
	const vec_u32 *known = &buffer->item_plus_one;

	buffer->item_plus_one.count = 0;
	vec_each(number, &numbers) {
		if (*number >= known->count || !known->at[*number])
			TRY(list_string(rows, buffer, *number));
		*number = known->at[*number] - 1;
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

/* Notes the rows that have a value in the column, and returns their count. */
static size_t find_present(struct row_buffer *buffer, unsigned column)
{
	size_t rows = buffer->listed.rows, count = 0;

	for (size_t first = 0; first < rows; first += 8) {
		unsigned present = 0;

		for (size_t row = first; row < first + 8 && row < rows; row++) {
			unsigned has = buffer->has[row] >> column & 1;

			buffer->kept[count] = (uint16_t)row;
			count += has;
			present |= has << row % 8;
		}
		buffer->present[first / 8] = (uint8_t)present;
	}
	return count;
}

/* Makes it the column in hand, with only the `count` rows that have a value. */
static void take_column(struct row_buffer *buffer, unsigned column, size_t count)
{
	uint64_t *numbers = buffer->values[column];

	if (count < buffer->listed.rows) {
		for (size_t i = 0; i < count; i++)
			numbers[i] = numbers[buffer->kept[i]];
		memcpy(buffer->column.present, buffer->present, (buffer->listed.rows + 7) / 8);
	}
	buffer->column.numbers = (vec_u64){ numbers, count, count };
}

static struct pidx_error *put_column(struct rows *rows, struct row_buffer *buffer, uint32_t block,
				     unsigned column)
{
	const vec_u64 numbers = buffer->column.numbers;
	vec_u8 *encoded = &buffer->encoded[0];

	if ((uint64_t)rows->string_columns >> column & 1)
		TRY(list_strings(rows, buffer, numbers));
	if (is_signed(rows, column))
		vec_each(number, &numbers)
			*number ^= SIGN_FLIP;
	TRY(field_column_encode(&buffer->items, &buffer->column, buffer->listed.rows, encoded));
	item_set_clear(&buffer->items);
	return rows_put(rows, DB_FIELDS, index_key_of_column(block, column),
			(struct bytes){ encoded->at, encoded->count });
}

static struct pidx_error *put_columns(struct rows *rows, struct row_buffer *buffer, uint32_t block)
{
	/* `unlike` has a bit for each column that is in other rows than the column before it. */
	uint64_t in_any = 0, in_all = UINT64_MAX, unlike = 0;
	size_t count = 0;

	for (size_t row = 0; row < buffer->listed.rows; row++) {
		in_any |= buffer->has[row];
		in_all &= buffer->has[row];
		unlike |= buffer->has[row] ^ buffer->has[row] << 1;
	}
	for (; in_any; in_any &= in_any - 1) {
		unsigned column = (unsigned)__builtin_ctzll(in_any);

		if (in_all >> column & 1)
			count = buffer->listed.rows;
		else if (unlike >> column & 1)
			count = find_present(buffer, column);
		take_column(buffer, column, count);
		TRY(put_column(rows, buffer, block, column));
	}
	return NULL;
}

static struct pidx_error *end_block(struct row_writer *writer, uint32_t flags)
{
	struct row_buffer *buffer = writer->buffer;
	uint32_t number;

	if (!buffer || !buffer->block.count)
		return NULL;
	buffer->listed.flags = flags;
	buffer->listed.rows = (uint32_t)buffer->block.count;
	TRY(list_block(writer->rows, buffer, &number));
	TRY(block_rows_encode(&buffer->block, buffer->encoded));
	for (enum block_half half = 0; half < index_block_halves(&buffer->listed); half++)
		TRY(rows_put(
			writer->rows, index_block_database(&buffer->listed, half),
			index_key_of_block(&buffer->listed, number),
			(struct bytes){ buffer->encoded[half].at, buffer->encoded[half].count }));
	TRY(put_columns(writer->rows, buffer, number));
	buffer->listed = (struct index_block){ 0 };
	return NULL;
}

static struct pidx_error *end_rows(struct row_writer *writer)
{
	return end_block(writer, writer->rows->options.summed_column_plus_one ? BLOCK_SUMMED : 0);
}

struct pidx_error *row_writer_flush(struct row_writer *writer)
{
	uint64_t values[MOST_ROW_COLUMNS] = { 0 };

	TRY(end_rows(writer));
	if (!writer->totals)
		return NULL;
	vec_each(total, &writer->totals->sums) {
		const struct source_row *example = &total->example;

		values[writer->totals->column] = total->key.value;
		TRY(add_row(writer->buffer,
			    &(struct source_row){ .period = total->weight.period,
						  .thread = example->thread,
						  .stack = example->stack,
						  .pid = example->pid,
						  .cpu = -1,
						  .event = example->event,
						  .mode = example->mode,
						  .end = example->end,
						  .has = example->has,
						  .values = values },
			    total->weight.samples));
	}
	dict_clear(&writer->totals->sums);
	return end_block(writer, BLOCK_TOTALS);
}

static inline struct row_total_key key_of(const struct source_row *row, unsigned column)
{
	uint64_t has = row->has >> column & 1;

	return (struct row_total_key){ has ? row->values[column] : 0,
				       (uint64_t)row->thread << 32 | row->stack,
				       has << 48 | (uint64_t)row->end << 32 |
					       (uint64_t)row->event << 8 | row->mode };
}

static __attribute__((noinline)) struct pidx_error *
find_total(struct row_totals *totals, const struct source_row *row, uint32_t *number)
{
	struct row_total_key key = key_of(row, totals->column);
	struct row_total *total;

	TRY(dict_get(&totals->sums, &key, &total));
	total->example = *row;
	total->example.has &= 1U << totals->column;
	*number = (uint32_t)(total - totals->sums.at);
	return NULL;
}

/* Neighbouring rows mostly have one of a few keys. */
static inline struct pidx_error *add_to_totals(struct row_totals *totals,
					       const struct source_row *row)
{
	struct row_total_key key = key_of(row, totals->column);
	uint32_t *recent = &totals->recent[(row->stack * 7ULL + key.value) % RECENT_TOTALS];
	const struct row_total_key *known =
		*recent < totals->sums.count ? &totals->sums.at[*recent].key : NULL;

	if (!known || known->thread_and_stack != key.thread_and_stack ||
	    known->value != key.value || known->rest != key.rest)
		TRY(find_total(totals, row, recent));
	weight_add(&totals->sums.at[*recent].weight,
		   (struct pidx_weight){ .samples = 1, .period = row->period });
	return NULL;
}

static struct pidx_error *start_writer(struct row_writer *writer)
{
	struct row_buffer *buffer = writer->buffer = buffer_alloc(sizeof(*buffer));

	if (!buffer || !(buffer->values = array_alloc(BUFFER_COLUMNS, sizeof(*buffer->values))) ||
	    (writer->rows->options.summed_column_plus_one &&
	     !(writer->totals = calloc(1, sizeof(*writer->totals))))) {
		row_writer_deinit(writer);
		return error_no_memory();
	}
	if (writer->totals)
		writer->totals->column = writer->rows->options.summed_column_plus_one - 1;
	return NULL;
}

struct pidx_error *row_writer_add(struct row_writer *writer, const struct source_row *row)
{
	if (!writer->buffer)
		TRY(start_writer(writer));
	if (writer->totals)
		TRY(add_to_totals(writer->totals, row));
	TRY(add_row(writer->buffer, row, 1));
	if (writer->totals && writer->totals->sums.count == BLOCK_ROWS)
		return row_writer_flush(writer);
	return writer->buffer->block.count == BLOCK_ROWS ? end_rows(writer) : NULL;
}
