#include "build/run.h"

#include "base/arena.h"

/* A pid with this many samples in a run gets blocks of its own. */
enum {
	LARGE_PID = BLOCK_ROWS / 4
};
enum {
	LONGEST_RUN = 1 << 16,
	FEWEST_RUNS = 3,
	ROWS_AHEAD = 40,
	RECENT_TOTALS = 256
};

/*
 * Rows with fields take twice the memory. A thread with few samples takes short runs: otherwise all
 * threads would write at the very end, and then wait for each other.
 */
struct pidx_error *run_expect(struct run *run, uint64_t samples)
{
	run->limit = run->fields.plan->has_fields ? LONGEST_RUN / 2 : LONGEST_RUN;
	while (run->limit > BLOCK_ROWS && samples / run->limit < FEWEST_RUNS)
		run->limit /= 2;
	return vec_reserve(&run->rows, 2 * samples < run->limit ? 2 * (size_t)samples : run->limit);
}

void run_shrink(struct run *run)
{
	vec_deinit(&run->rows);
	vec_deinit(&run->aside);
	field_rows_deinit(&run->fields);
	pid_order_deinit(&run->order);
	vec_deinit(&run->frames);
	dict_deinit(&run->stack_totals);
	for (size_t half = 0; half < HALVES; half++)
		vec_deinit(&run->encoded[half]);
	if (run->block)
		block_rows_deinit(run->block);
	free(run->block);
	run->block = NULL;
}

void run_deinit(struct run *run)
{
	run_shrink(run);
	branch_rows_deinit(&run->branches);
	leaf_counter_deinit(&run->leaves);
}

/* It has no times yet. */
static struct index_block describe(const struct run *run, const uint32_t *order, size_t count,
				   uint32_t flags)
{
	return (struct index_block){ .first_time = UINT64_MAX,
				     .first_pid = run->rows.at[order[0]].pid,
				     .last_pid = run->rows.at[order[count - 1]].pid,
				     .flags = flags };
}

static inline void widen(struct index_block *listed, uint64_t first, uint64_t last)
{
	listed->first_time = first < listed->first_time ? first : listed->first_time;
	listed->last_time = last > listed->last_time ? last : listed->last_time;
}

static struct pidx_error *write_block(struct run *run, struct index_block listed, uint32_t *number)
{
	listed.rows = (uint32_t)run->block->count;
	TRY(block_rows_encode(run->block, run->encoded));
	return index_write_block(run->writer, &listed, run->encoded, number);
}

static void note_times(struct run *run, struct index_block listed, size_t count)
{
	const uint64_t *times = run->block->values[COLUMN_TIME];

	if (listed.last_time < PIDX_NO_TIME)
		time_span_add(&run->times,
			      (struct time_span){ listed.first_time, listed.last_time, true });
	for (size_t i = 0; listed.last_time >= PIDX_NO_TIME && i < count; i++)
		if (times[i] < PIDX_NO_TIME)
			time_span_add(&run->times, (struct time_span){ times[i], times[i], true });
}

/* Widens `all` to the times of the block. */
static struct pidx_error *write_one_block(struct run *run, const uint32_t *order, size_t count,
					  struct index_block *all)
{
	struct index_block listed = describe(run, order, count, all->flags);
	const struct row *rows = run->rows.at;
	struct block_rows *block = run->block;
	uint32_t number, *frames = run->frames.at;
	bool has_cpu = false;

	for (size_t i = 0; i < count; i++) {
		const struct row *row = &rows[order[i]];

		if (count - i > ROWS_AHEAD) {
			__builtin_prefetch(&rows[order[i + ROWS_AHEAD]].time);
			__builtin_prefetch(&rows[order[i + ROWS_AHEAD]].end);
		}
		if (row->aside_count)
			TRY(block_rows_add_aside(block, run->aside.at, row->aside,
						 row->aside_count));
		BLOCK_ROWS_ADD(block, row, 1);
		frames[i] = row->frame;
		has_cpu |= row->cpu >= 0;
		widen(&listed, row->time, row->time);
	}
	run->has_cpu |= has_cpu;
	run->samples += count;
	note_times(run, listed, count);
	widen(all, listed.first_time, listed.last_time);
	TRY(write_block(run, listed, &number));
	TRY(leaf_counter_add(&run->leaves, block, frames, count, number));
	TRY(field_rows_write(&run->fields, order, count, number, run->writer));
	return branch_rows_write(&run->branches, order, count, number);
}

/* The blocks get the flags of `all`. */
static struct pidx_error *write_samples(struct run *run, const uint32_t *order, size_t count,
					struct index_block *all)
{
	for (size_t first = 0; first < count; first += BLOCK_ROWS)
		TRY(write_one_block(run, order + first,
				    count - first < BLOCK_ROWS ? count - first : BLOCK_ROWS, all));
	return NULL;
}

/* A quick lower bound of the distinct stacks, which are numbered as they are met. */
static size_t count_new_stacks(const struct run *run, const uint32_t *order, size_t count)
{
	size_t found = 0;

	for (uint32_t i = 0, newest = 0; i < count && found + count - i > count / 2; i++) {
		uint32_t stack = run->rows.at[order[i]].stack;

		found += stack > newest;
		newest = stack > newest ? stack : newest;
	}
	return found;
}

/* Totals are kept where they are at most half as many as the samples. */
static struct pidx_error *sum_stacks(struct run *run, const uint32_t *order, size_t count,
				     bool *pays)
{
	uint32_t recent[RECENT_TOTALS] = { 0 }; /* numbers of totals, plus one */

	dict_clear(&run->stack_totals);
	*pays = count_new_stacks(run, order, count) <= count / 2;
	for (size_t i = 0; i < count && *pays; i++) {
		const struct row *row = &run->rows.at[order[i]];
		uint32_t *slot =
			&recent[(row->stack + row->event * 5U + row->thread * 3) % RECENT_TOTALS];
		struct stack_total *total = *slot ? &run->stack_totals.at[*slot - 1] : NULL;

		if (!total || total->key.stack != row->stack || total->key.thread != row->thread ||
		    total->key.event != row->event || total->key.mode != row->mode ||
		    total->key.end != row->end) {
			struct stack_total wanted = { .key = { row->stack, row->thread, row->event,
							       row->mode, row->end } };

			TRY(dict_get(&run->stack_totals, &wanted.key, &total));
			*slot = (uint32_t)(total - run->stack_totals.at) + 1;
		}
		total->weight.samples++;
		total->weight.period += row->period;
		*pays = run->stack_totals.count <= count / 2;
	}
	return NULL;
}

static struct pidx_error *write_large_pid(struct run *run, const uint32_t *order, size_t count)
{
	uint32_t number;
	bool pays;

	TRY(sum_stacks(run, order, count, &pays));
	struct index_block listed = describe(run, order, count, pays ? BLOCK_SUMMED : 0);

	TRY(write_samples(run, order, count, &listed));
	if (!pays)
		return NULL;
	listed.flags = BLOCK_TOTALS;
	vec_each(total, &run->stack_totals) {
		struct row row = { .period = total->weight.period,
				   .stack = total->key.stack,
				   .thread = total->key.thread,
				   .cpu = -1,
				   .event = total->key.event,
				   .mode = total->key.mode,
				   .end = total->key.end };

		BLOCK_ROWS_ADD(run->block, &row, total->weight.samples);
		if (run->block->count == BLOCK_ROWS)
			TRY(write_block(run, listed, &number));
	}
	return run->block->count ? write_block(run, listed, &number) : NULL;
}

struct pidx_error *run_flush(struct run *run)
{
	struct pid_order *order = &run->order;
	size_t done = 0;

	if (!run->rows.count)
		return NULL;
	if (!run->block && !(run->block = buffer_alloc(sizeof(*run->block))))
		return error_no_memory();
	TRY(vec_reserve(&run->frames, BLOCK_ROWS));
	TRY(pid_order_sort(order, LARGE_PID));
	vec_each(pid, &order->sorted) {
		size_t count = order->pids.at[pid->value].count;

		if (count < LARGE_PID)
			break;
		TRY(write_large_pid(run, order->rows.at + done, count));
		done += count;
	}
	TRY(write_samples(run, order->rows.at + done, order->rows.count - done,
			  &(struct index_block){ 0 }));
	run->rows.count = run->aside.count = run->branches.rows.count = 0;
	pid_order_clear(order);
	field_rows_clear(&run->fields);
	return NULL;
}
