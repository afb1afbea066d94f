#include "causes/latency.h"

#include "causes/parallelism.h"
#include "rows/rows.h"

enum {
	FRACTION_BITS = 32
};

struct divider {
	struct pidx_index *stored;
	parallelism steps;
	struct row_writer writer;
	struct block *block;
	vec_u64 aside;
	vec_u64 fractions; /* by event: what division has left over */
};

static void divider_deinit(struct divider *divider)
{
	vec_deinit(&divider->steps);
	row_writer_deinit(&divider->writer);
	rows_destroy(&divider->writer.rows);
	free(divider->block);
	vec_deinit(&divider->aside);
	vec_deinit(&divider->fractions);
}

/* Fractions are carried on to the next sample, so that periods of 1 do not all become 0. */
static uint64_t divide(uint64_t period, uint64_t threads, uint64_t *fraction)
{
	*fraction =
		(uint32_t)*fraction + ((period % threads << FRACTION_BITS) + threads - 1) / threads;
	return period / threads + (*fraction >> FRACTION_BITS);
}

static struct pidx_error *divide_block(struct divider *divider, uint32_t number)
{
	TRY(index_block(divider->stored, number, true, divider->block));
	for (size_t i = 0; i < divider->block->rows; i++) {
		struct source_row row;

		TRY(source_row_read(divider->stored, divider->block, i, &divider->aside, &row));
		row.sample = rows_sample_number(number, i);
		row.period = divide(row.period, parallelism_of_sample(&divider->steps, row.time),
				    &divider->fractions.at[row.event]);
		TRY(row_writer_add(&divider->writer, &row));
	}
	return row_writer_flush(&divider->writer);
}

struct pidx_error *latency_open(struct pidx_index *stored, const struct pidx_query *query,
				struct pidx_index **out)
{
	SCOPED(divider_deinit)
	struct divider divider = { .stored = stored, .block = malloc(sizeof(*divider.block)) };

	(void)query;
	*out = NULL;
	if (!divider.block)
		return error_no_memory();
	TRY(parallelism_read(stored, "--latency", &divider.steps));
	TRY(index_load(stored, INDEX_NEEDS(BLOCKS) | INDEX_NEEDS(THREADS)));
	TRY(rows_create((struct rows_options){ 0 }, &divider.writer.rows));
	for (uint32_t i = 0; i < index_count(stored, ARRAY_EVENTS); i++) {
		const struct index_event *event = &stored->tables.events[i];

		TRY(rows_add_event(divider.writer.rows, index_string(stored, event->name), *event));
		TRY(rows_inherit(divider.writer.rows, i, i));
		TRY(vec_push(&divider.fractions, 0));
	}
	for (uint32_t i = 0; i < index_count(stored, ARRAY_BLOCKS); i++)
		if (!(stored->tables.blocks[i].flags & BLOCK_TOTALS))
			TRY(divide_block(&divider, i));
	return rows_open(divider.writer.rows, stored, out);
}
