#include "build/run.h"

/* A pid with this many samples in a run gets blocks of its own. */
enum {
	LARGE_PID = BLOCK_ROWS / 4
};
enum {
	AHEAD = 16,
	ROWS_AHEAD = 40,
	RECENT_TOTALS = 256
};

void run_deinit(struct run *run)
{
	vec_deinit(&run->rows);
	vec_deinit(&run->aside);
	field_rows_deinit(&run->fields);
	branch_rows_deinit(&run->branches);
	dict_deinit(&run->other_totals);
	vec_deinit(&run->sampled_in);
	vec_deinit(&run->order);
	vec_deinit(&run->spare);
	vec_deinit(&run->small_pids);
	vec_deinit(&run->leaves);
	dict_deinit(&run->stack_totals);
	for (size_t half = 0; half < HALVES; half++)
		vec_deinit(&run->encoded[half]);
	if (run->block)
		block_rows_deinit(run->block);
	free(run->block);
}

/* It has no times yet. */
static struct index_block describe(const struct run *run, const struct keyed *order, size_t count,
				   uint32_t flags)
{
	return (struct index_block){ .first_time = UINT64_MAX,
				     .first_pid = run->rows.at[order[0].value].pid,
				     .last_pid = run->rows.at[order[count - 1].value].pid,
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

static struct pidx_error *note_leaf(struct run *run, const struct row *row, uint32_t block)
{
	if (row->frame >= run->leaves.count)
		TRY(vec_resize(&run->leaves, (size_t)row->frame + row->frame / 4 + 1));
	struct leaf_notes *leaf = &run->leaves.at[row->frame];

	if (leaf->event != row->event && leaf->weight.samples) {
		struct frame_total wanted = { .key = { row->frame, row->event } }, *total;

		TRY(dict_get(&run->other_totals, &wanted.key, &total));
		total_add(&total->weight,
			  (struct pidx_weight){ .samples = 1, .period = row->period });
	} else {
		leaf->event = row->event;
		total_add(&leaf->weight,
			  (struct pidx_weight){ .samples = 1, .period = row->period });
	}
	run->has_cpu |= row->cpu >= 0;
	if (leaf->block_plus_one == block + 1)
		return NULL;
	leaf->block_plus_one = block + 1;
	return vec_push(&run->sampled_in, (struct sampled){ row->frame, block });
}

/* Widens `all` to the times of the block. */
static struct pidx_error *write_one_block(struct run *run, const struct keyed *order, size_t count,
					  struct index_block *all)
{
	struct index_block listed = describe(run, order, count, all->flags);
	struct time_span times = run->times;
	uint32_t number;

	for (size_t i = 0; i < count; i++) {
		const struct row *row = &run->rows.at[order[i].value];

		if (count - i > ROWS_AHEAD) {
			__builtin_prefetch(&run->rows.at[order[i + ROWS_AHEAD].value].time);
			__builtin_prefetch(&run->rows.at[order[i + ROWS_AHEAD].value].end);
		}
		if (row->aside_count)
			TRY(block_rows_add_aside(run->block, run->aside.at, row->aside,
						 row->aside_count));
		BLOCK_ROWS_ADD(run->block, row, 1);
		widen(&listed, row->time, row->time);
		if (row->time < PIDX_NO_TIME)
			time_span_add(&times, (struct time_span){ row->time, row->time, true });
	}
	run->times = times;
	widen(all, listed.first_time, listed.last_time);
	TRY(write_block(run, listed, &number));
	for (size_t i = 0; i < count; i++) {
		uint32_t ahead = run->rows.at[order[i + AHEAD < count ? i + AHEAD : i].value].frame;

		if (count - i > ROWS_AHEAD)
			__builtin_prefetch(&run->rows.at[order[i + ROWS_AHEAD].value].frame);
		if (ahead < run->leaves.count)
			__builtin_prefetch(&run->leaves.at[ahead], 1);
		TRY(note_leaf(run, &run->rows.at[order[i].value], number));
	}
	run->samples += count;
	TRY(field_rows_write(&run->fields, order, count, number, run->writer));
	return branch_rows_write(&run->branches, order, count, number);
}

/* The blocks get the flags of `all`. */
static struct pidx_error *write_samples(struct run *run, const struct keyed *order, size_t count,
					struct index_block *all)
{
	for (size_t first = 0; first < count; first += BLOCK_ROWS)
		TRY(write_one_block(run, order + first,
				    count - first < BLOCK_ROWS ? count - first : BLOCK_ROWS, all));
	return NULL;
}

/* Totals are kept where they are at most half as many as the samples. */
static struct pidx_error *sum_stacks(struct run *run, const struct keyed *order, size_t count,
				     bool *pays)
{
	uint32_t recent[RECENT_TOTALS] = { 0 }; /* numbers of totals, plus one */

	dict_clear(&run->stack_totals);
	*pays = true;
	for (size_t i = 0; i < count && *pays; i++) {
		const struct row *row = &run->rows.at[order[i].value];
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

static struct pidx_error *write_large_pid(struct run *run, const struct keyed *order, size_t count)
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

/* The rows of a pid stay in the order of the file, which is close to that of time. */
static struct pidx_error *sort_rows(struct run *run)
{
	run->order.count = 0;
	TRY(vec_reserve(&run->order, run->rows.count));
	vec_each(row, &run->rows) {
		run->order.at[run->order.count] =
			(struct keyed){ (uint32_t)row->pid ^ 0x80000000, run->order.count };
		run->order.count++;
	}
	return sort_keyed(&run->order, &run->spare);
}

struct pidx_error *run_flush(struct run *run)
{
	if (!run->rows.count)
		return NULL;
	if (!run->block && !(run->block = calloc(1, sizeof(*run->block))))
		return error_no_memory();
	TRY(sort_rows(run));
	run->small_pids.count = 0;
	for (size_t first = 0, end; first < run->order.count; first = end) {
		const struct keyed *order = run->order.at;

		for (end = first + 1; end < run->order.count && order[end].key == order[first].key;)
			end++;
		TRY(end - first >= LARGE_PID
			    ? write_large_pid(run, order + first, end - first)
			    : vec_append(&run->small_pids, order + first, end - first));
	}
	run->rows.count = run->aside.count = 0;
	TRY(write_samples(run, run->small_pids.at, run->small_pids.count,
			  &(struct index_block){ 0 }));
	field_rows_clear(&run->fields);
	run->branches.rows.count = 0;
	return NULL;
}
