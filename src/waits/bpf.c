#include "waits/bpf.h"

#include "waits/wait_rows.h"

#define NO_EVENT UINT32_MAX

struct converter {
	struct pidx_index *stored;
	uint32_t waits, clock; /* events */
	struct wait_rows rows;
	struct row_writer writer;
	vec_u64 aside;
	struct block block;
};

static void converter_deinit(struct converter *converter)
{
	wait_rows_deinit(&converter->rows);
	row_writer_deinit(&converter->writer);
	vec_deinit(&converter->aside);
}

static uint32_t find_event(const struct pidx_index *index, bool of_waits)
{
	for (uint32_t i = 0; i < index_count(index, ARRAY_EVENTS); i++) {
		const struct index_event *event = &index->tables.events[i];

		if (event->is_time &&
		    of_waits == (strcmp(index_string(index, event->name), "offcpu-time") == 0))
			return i;
	}
	return NO_EVENT;
}

/*
 * A sample comes at the end of the time that it counts. The total of a stack has no time, and is
 * many waits, so it has no duration either. perf counts both kinds of sleep, and tells neither.
 */
static struct pidx_error *convert(struct converter *converter, struct source_row sample)
{
	bool is_total = sample.time >= PIDX_NO_TIME;
	struct interval interval = { .end = sample.period,
				     .state = sample.event == converter->waits ? STATE_SLEEPING
									       : STATE_RUNNING };
	uint64_t values[WAIT_FIELD_COLUMNS];
	struct source_row made;

	TRY(wait_row_make(&converter->rows, &interval, (struct named_thread){ 0 }, values, &made));
	sample.has = made.has & ~(is_total ? 1U << WAIT_DURATION : 0);
	sample.values = values;
	sample.event = 0;
	if (!is_total)
		sample.time -= sample.period < sample.time ? sample.period : sample.time;
	return row_writer_add(&converter->writer, &sample);
}

static struct pidx_error *convert_all(struct converter *converter)
{
	struct pidx_index *stored = converter->stored;
	struct block *block = &converter->block;
	struct source_row sample;

	TRY(index_load(stored, INDEX_NEEDS(BLOCKS) | INDEX_NEEDS(THREADS)));
	for (uint32_t i = 0; i < index_count(stored, ARRAY_BLOCKS); i++) {
		if (stored->tables.blocks[i].flags & BLOCK_TOTALS)
			continue;
		TRY(index_block(stored, i, true, block));
		for (size_t row = 0; row < block->rows; row++) {
			uint64_t event = block_at(block, COLUMN_EVENT, row);

			if (event != converter->waits && event != converter->clock)
				continue;
			TRY(source_row_read(stored, block, row, &converter->aside, &sample));
			TRY(convert(converter, sample));
		}
	}
	return row_writer_flush(&converter->writer);
}

struct pidx_error *bpf_waits_open(struct pidx_index *stored, bool off_cpu, struct pidx_index **out)
{
	SCOPED(rows_destroy) struct rows *rows = NULL;
	SCOPED(converter_deinit)
	struct converter converter = { stored, find_event(stored, true),
				       .clock = off_cpu ? NO_EVENT : find_event(stored, false) };

	*out = NULL;
	if (converter.waits == NO_EVENT || (!off_cpu && converter.clock == NO_EVENT))
		return NULL;
	TRY(rows_create((struct rows_options){ .are_intervals = true }, &rows));
	converter.writer.rows = rows;
	TRY(wait_rows_declare(&converter.rows, rows, off_cpu ? "off-cpu" : "wall"));
	TRY(rows_note(rows,
		      "perf record --off-cpu leaves out the time that threads were preempted"));
	TRY(convert_all(&converter));
	return rows_open(rows, stored, out);
}
