#include "build/comm_totals.h"

#include "base/dict.h"
#include "index/comm_totals.h"
#include "index/stack_summer.h"

enum {
	FEWEST_ROWS = 1 << 17, /* a query reads fewer in under a millisecond */
	ROWS_PER_STACK = 6,
	ROWS_PER_TOTAL = 4,
	MODES = 8
};

/* A group is a name, an event and a mode, as the digits of a number. */
struct totaller {
	struct stack_bins bins;
	struct encoder {
		_Alignas(64) struct sorted_bin sorted;
		vec_u64 columns[COLUMN_MAPPING];
		vec_u8 block;
	} workers[PARALLEL_MAX];
	struct pidx_index *index;
	vec_u32 blocks;
	vec_u32 name_of_thread, thread_of_name;
	struct stack_summer summer;
	atomic_size_t rows;
	VEC(vec_u8) encoded; /* by bin */
	uint32_t events;
};

static void totaller_deinit(struct totaller *totaller)
{
	vec_deinit(&totaller->blocks);
	vec_deinit(&totaller->name_of_thread);
	vec_deinit(&totaller->thread_of_name);
	stack_summer_deinit(&totaller->summer);
	bins_deinit(&totaller->bins);
	vec_each(bytes, &totaller->encoded)
		vec_deinit(bytes);
	vec_deinit(&totaller->encoded);
	for (struct encoder *own = totaller->workers; own < totaller->workers + PARALLEL_MAX;
	     own++) {
		sorted_bin_deinit(&own->sorted);
		for (size_t i = 0; i < COUNT_OF(own->columns); i++)
			vec_deinit(&own->columns[i]);
		vec_deinit(&own->block);
	}
}

static bool may_pay(uint64_t rows, uint64_t stacks)
{
	return rows >= FEWEST_ROWS && rows / ROWS_PER_STACK >= stacks;
}

bool comm_totals_may_pay(const struct index_summary *summary)
{
	return may_pay(summary->samples, summary->stack_count);
}

/* The first thread is none, and no filter takes it, so it stands for no other. */
static struct pidx_error *number_names(struct totaller *totaller)
{
	const struct pidx_index *index = totaller->index;
	SCOPED_DICT(struct name { uint32_t key; }) names = { 0 };
	struct name *name;

	for (uint32_t i = 0; i < index_count(index, ARRAY_THREADS); i++) {
		TRY(dict_get(&names, &(uint32_t){ i ? index->tables.threads[i].comm : UINT32_MAX },
			     &name));
		TRY(vec_push(&totaller->name_of_thread, (uint32_t)(name - names.at)));
		if (names.count > totaller->thread_of_name.count)
			TRY(vec_push(&totaller->thread_of_name, i));
	}
	return NULL;
}

static struct pidx_error *add_block(void *context, unsigned worker, size_t item)
{
	struct totaller *totaller = context;
	const uint32_t *names = totaller->name_of_thread.at, event_count = totaller->events;
	uint32_t groups[BLOCK_ROWS];
	uint16_t rows[BLOCK_ROWS];
	struct block block;

	TRY(index_block(totaller->index, totaller->blocks.at[item], false, &block));
	const struct column threads = block.columns[COLUMN_THREAD],
			    events = block.columns[COLUMN_EVENT],
			    modes = block.columns[COLUMN_MODE];

	for (size_t row = 0; row < block.rows; row++) {
		uint64_t event = events.width ? column_at(&events, row) : events.base;

		rows[row] = (uint16_t)row;
		groups[row] =
			(uint32_t)((names[column_at(&threads, row)] * event_count + event) * MODES +
				   column_at(&modes, row) % MODES);
	}
	return stack_summer_add(&totaller->summer, worker,
				(struct grouped_rows){ &block, rows, block.rows, groups, 0 });
}

static struct pidx_error *end_block(struct totaller *totaller, struct encoder *own, size_t rows,
				    vec_u8 *out)
{
	own->block.count = 0;
	for (size_t i = 0; i < COUNT_OF(own->columns); i++)
		TRY(column_encode(own->columns[i].at, rows, &own->block));
	TRY(columns_end(&own->block));
	totaller->rows += rows;
	return comm_totals_append(rows, &own->block, out);
}

static struct pidx_error *encode_bin(void *context, unsigned worker, size_t bin)
{
	struct totaller *totaller = context;
	struct encoder *own = &totaller->workers[worker];
	vec_u64 *columns = own->columns;
	size_t rows = 0, most = totaller->bins.at[bin].sums.count;

	most = most < BLOCK_ROWS ? most : BLOCK_ROWS;
	for (size_t i = 0; i < COUNT_OF(own->columns); i++)
		if (columns[i].count < most)
			TRY(vec_resize(&columns[i], most));
	TRY(bins_sort(&totaller->bins, bin, true, &own->sorted));
	for (struct stack_sum sum; sorted_bin_next(&totaller->bins, &own->sorted, &sum);) {
		columns[COLUMN_THREAD].at[rows] =
			totaller->thread_of_name.at[sum.tag / MODES / totaller->events];
		columns[COLUMN_EVENT].at[rows] = sum.tag / MODES % totaller->events;
		columns[COLUMN_MODE].at[rows] = sum.tag % MODES;
		columns[COLUMN_SAMPLES].at[rows] = sum.weight.samples;
		columns[COLUMN_PERIOD].at[rows] = sum.weight.period;
		columns[COLUMN_STACK].at[rows] = (bin << CHUNK_BITS) + sum.row;
		if (++rows == BLOCK_ROWS) {
			TRY(end_block(totaller, own, rows, &totaller->encoded.at[bin]));
			rows = 0;
		}
	}
	return rows ? end_block(totaller, own, rows, &totaller->encoded.at[bin]) : NULL;
}

struct pidx_error *comm_totals_write(struct pidx_index *samples, struct jobs jobs,
				     struct index_writer *writer)
{
	SCOPED(totaller_deinit)
	struct totaller totaller = { .index = samples,
				     .events = (uint32_t)index_count(samples, ARRAY_EVENTS),
				     .summer = { samples, &totaller.bins, jobs,
						 .by_path = false } };
	SCOPED(vec_deinit) vec_u8 value = { 0 };
	uint64_t rows = 0;

	TRY(index_load(samples, INDEX_NEEDS(BLOCKS) | INDEX_NEEDS(THREADS)));
	for (uint32_t i = 0; i < index_count(samples, ARRAY_BLOCKS); i++) {
		if (samples->tables.blocks[i].flags & BLOCK_SUMMED)
			continue;
		TRY(vec_push(&totaller.blocks, i));
		rows += samples->tables.blocks[i].rows;
	}
	if (!may_pay(rows, samples->summary.stack_count))
		return NULL;
	TRY(number_names(&totaller));
	if ((uint64_t)totaller.thread_of_name.count * totaller.events * MODES >= UINT32_MAX)
		return NULL;
	TRY(stack_summer_begin(&totaller.summer, rows));
	TRY(parallel_for(jobs, totaller.blocks.count, add_block, &totaller));
	TRY(stack_summer_end(&totaller.summer));
	TRY(vec_resize(&totaller.encoded, totaller.bins.count));
	TRY(parallel_for(jobs, totaller.bins.count, encode_bin, &totaller));
	if (totaller.rows > rows / ROWS_PER_TOTAL)
		return NULL;
	vec_each(bytes, &totaller.encoded)
		TRY(vec_append(&value, bytes->at, bytes->count));
	return index_write_totals(writer, index_key_of_name(COMM_TOTALS_KEY), &value);
}
