#include "query/table/grouper.h"

#include "base/runs.h"

enum {
	AHEAD = 24,
	/* An array by key is cleared and fills the cache, so it has no more items than a thread has
	 * rows, within these bounds. */
	FEWEST_DENSE_KEYS = 1 << 14,
	MOST_DENSE_KEYS = 1 << 21
};

/* In passes of their own, the loads overlap. */
struct pidx_error *grouper_find_leaves(const struct grouping *grouping, const struct picked *picked,
				       struct grouper *own)
{
	struct pidx_index *index = grouping->selection->index;

	if (grouping->by_address)
		TRY(picked_stacks(index, picked, STACK_LEAF, own->numbers));
	for (size_t i = 0; grouping->by_address && i < picked->count; i++) {
		size_t row = picked->rows[i];

		/* Unless frames are hidden, the leaf is the sampled one. */
		if (index_stored(index) == index)
			own->addresses[i] =
				frame_address(index, block_at(&picked->block, COLUMN_MAPPING, row),
					      own->numbers[i]);
		else
			TRY(sampled_address(index, &picked->block, row, &own->addresses[i]));
	}
	return grouping_needs_codes(grouping)
		       ? codes_find(&grouping->codes, index, picked, own->numbers)
		       : NULL;
}

static struct pidx_error *find_tuples(const struct grouping *grouping, const struct picked *picked,
				      struct grouper *own)
{
	bool are_empty = true;

	vec_each(key, &grouping->keys->fields) {
		bool done = false;

		if (key->kind->of_row)
			continue;
		if (key->stored) {
			TRY(stored_field_read_coded(key->scope->index, key->stored, picked->number,
						    &own->coded));
			TRY(tuples_extend_coded(grouping->tuples, picked, &own->coded, are_empty,
						own->tuples, &done));
		}
		if (!done && are_empty)
			memset(own->tuples, 0, picked->count * sizeof(*own->tuples));
		are_empty = false;
		if (done)
			continue;
		TRY(field_load(key, picked, &own->values));
		TRY(tuples_extend(grouping->tuples, picked, &own->values, own->tuples));
	}
	return NULL;
}

struct pidx_error *grouper_prepare(const struct grouping *grouping, unsigned worker,
				   const struct picked *picked, struct grouper **out)
{
	struct grouper **own = &grouping->workers[worker];

	if (!*own && (*own = malloc(sizeof(**own))))
		memset(*own, 0, offsetof(struct grouper, leaving));
	*out = *own;
	if (!*own)
		return error_no_memory();
	return grouping->tuples ? find_tuples(grouping, picked, *own) : NULL;
}

void grouping_forget(const struct grouping *grouping)
{
	for (struct grouper **own = grouping->workers; own < grouping->workers + PARALLEL_MAX;
	     own++) {
		if (!*own)
			continue;
		vec_deinit(&(*own)->by_number);
		vec_deinit(&(*own)->met);
		free((*own)->recent);
		free(*own);
		*own = NULL;
	}
}

/* A table with millions of rows misses the cache twice for each, unless they are fetched ahead. */
static struct pidx_error *add_batch(row_sums *sums, const struct row_sum *items, size_t count)
{
	struct row_sum *sum;

	dict_fetch(sums, items, count);
	for (const struct row_sum *item = items; item < items + count; item++) {
		TRY(dict_get(sums, &item->key, &sum));
		weight_add(&sum->weight, item->weight);
		weight_add(&sum->base, item->base);
	}
	return NULL;
}

struct pidx_error *row_sums_add(row_sums *sums, const struct row_sum *items, size_t count)
{
	for (size_t first = 0; first < count; first += BATCH)
		TRY(add_batch(sums, items + first, count - first < BATCH ? count - first : BATCH));
	return NULL;
}

struct pidx_error *grouper_add_leaving(struct grouper *own, row_sums *sums)
{
	size_t count = own->leaving_count;

	own->leaving_count = 0;
	return add_batch(sums, own->leaving, count);
}

/* A small space with the block's keys: the thread's own, a wider one, or else a new one. */
static bool choose_space(const struct grouping *grouping, const struct picked *picked,
			 const struct grouper *own, struct key_space *space)
{
	const struct selection *selection = grouping->selection;
	uint64_t most = selection->rows / selection->plan->jobs.count;

	if (grouping->by_address)
		return false;
	most = most < FEWEST_DENSE_KEYS ? FEWEST_DENSE_KEYS
	       : most > MOST_DENSE_KEYS ? MOST_DENSE_KEYS
					: most;
	*space = key_space_of(grouping, picked,
			      grouping->tuples ? tuples_count(grouping->tuples) : 0);
	if (own->threads)
		space->digits[DIGIT_THREAD] = *own->threads;
	struct key_space wider = key_space_join(space, &own->space);

	if (own->has_space && key_space_size(&wider) <= most)
		*space = wider;
	return key_space_size(space) <= most;
}

struct pidx_error *grouper_empty_dense(const struct grouping *grouping, struct grouper *own,
				       row_sums *sums)
{
	bool in_base;

	vec_each(sum, &own->met) {
		own->by_number.at[sum->number] = 0;
		if (!sums || !sum->samples)
			continue;
		struct row_key key = key_space_key(&own->space, grouping, sum->number, &in_base);

		TRY(grouper_let_leave(
			own, &key,
			(struct pidx_weight){ .samples = sum->samples, .period = sum->period },
			in_base, sums));
	}
	own->met.count = 0;
	return sums ? grouper_add_leaving(own, sums) : NULL;
}

struct pidx_error *grouper_number(const struct grouping *grouping, const struct picked *picked,
				  struct grouper *own, row_sums *sums, uint32_t *out, bool *fits)
{
	struct key_space space;

	*fits = choose_space(grouping, picked, own, &space);
	if (!*fits)
		return NULL;
	if (!own->has_space || memcmp(&space, &own->space, sizeof(space)) != 0) {
		size_t size = (size_t)key_space_size(&space);

		TRY(grouper_empty_dense(grouping, own, sums));
		own->space = space;
		own->has_space = true;
		TRY(size > own->by_number.count ? vec_resize(&own->by_number, size) : NULL);
	}
	return key_space_number(&space, grouping, picked, own->tuples, out);
}

/* Replaces the numbers of keys by the positions of their sums, for which there is room. */
static void find_positions(struct grouper *own, uint32_t *restrict numbers, size_t count)
{
	uint32_t *restrict positions = own->by_number.at;

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		if (__builtin_expect(!positions[numbers[i]], 0)) {
			own->met.at[own->met.count++] = (struct dense_sum){ .number = numbers[i] };
			positions[numbers[i]] = (uint32_t)own->met.count;
		}
		numbers[i] = positions[numbers[i]] - 1;
	}
}

/* The same without a branch, for where many keys are new. It needs room for one sum more. */
static void find_new_positions(struct grouper *own, uint32_t *restrict numbers, size_t count)
{
	uint32_t *restrict positions = own->by_number.at, met = (uint32_t)own->met.count;
	struct dense_sum *restrict sums = own->met.at;

	for (size_t i = 0; i < count; i++) {
		uint32_t number = numbers[i], known = positions[number], is_new = !known;

		__builtin_prefetch(&positions[numbers[i + AHEAD < count ? i + AHEAD : i]], 1);
		sums[met] = (struct dense_sum){ .number = number };
		met += is_new;
		known |= met & -is_new;
		positions[number] = known;
		numbers[i] = known - 1;
	}
	own->met.count = met;
}

FOR_EACH_KIND void add_dense(const struct picked *picked, const uint32_t *positions,
			     struct dense_sum *restrict sums, bool samples_vary, bool periods_vary)
{
	const struct column samples = picked->block.columns[COLUMN_SAMPLES],
			    periods = picked->block.columns[COLUMN_PERIOD];

#pragma GCC unroll 4
	for (size_t i = 0, count = picked->count; i < count; i++) {
		size_t row = picked->rows[i];

		sums[positions[i]].samples +=
			samples_vary ? column_at(&samples, row) : samples.base;
		sums[positions[i]].period += periods_vary ? column_at(&periods, row) : periods.base;
	}
}

/* Adding to one sum over and over would wait for each store, so a run is summed first. */
static void add_runs(const struct picked *picked, struct grouper *own)
{
	for (size_t first = 0, end; first < picked->count; first = end) {
		end = numbers_run_end(own->numbers, first, picked->count);
		find_positions(own, own->numbers + first, 1);
		struct dense_sum *sum = &own->met.at[own->numbers[first]];

		sum->samples += picked_sum(picked, COLUMN_SAMPLES, first, end);
		sum->period += picked_sum(picked, COLUMN_PERIOD, first, end);
	}
}

struct pidx_error *grouper_sum_dense(const struct picked *picked, struct grouper *own)
{
	size_t unmet = own->by_number.count - own->met.count;

	TRY(vec_reserve(&own->met, 1 + (unmet < picked->count ? unmet : picked->count)));
	if (numbers_come_in_runs(own->numbers, picked->count)) {
		add_runs(picked, own);
		return NULL;
	}
	(own->threads ? find_new_positions : find_positions)(own, own->numbers, picked->count);
	if (picked->block.columns[COLUMN_SAMPLES].width)
		add_dense(picked, own->numbers, own->met.at, true, true);
	else if (picked->block.columns[COLUMN_PERIOD].width)
		add_dense(picked, own->numbers, own->met.at, false, true);
	else
		add_dense(picked, own->numbers, own->met.at, false, false);
	return NULL;
}
