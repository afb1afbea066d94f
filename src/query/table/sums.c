/* Adding the selected samples up by row, and finding a sample's row again. */
#include "query/select/thread_sets.h"
#include "query/table/dense_keys.h"

enum {
	BATCH = 64,
	/* An array by key is cleared and fills the cache, so it has no more items than a thread has
	 * rows, within these bounds. */
	FEWEST_DENSE_KEYS = 1 << 14,
	MOST_DENSE_KEYS = 1 << 21
};

/* Most rows go to a sum that was used a moment ago. Each thread finds those without a probe. */
struct recent_sum {
	struct row_key key;
	struct pidx_weight weight; /* that is not in the sums yet */
	uint32_t shown;
	bool in_base, knows_shown;
};

/* The two sums lie apart, or they would be added as one vector, which waits longer for its store.
 */
struct dense_sum {
	uint64_t samples;
	uint32_t number;
	uint64_t period;
};

/* What one thread keeps from block to block. */
struct grouper {
	/* Where the keys fit a small space: */
	struct key_space space;
	vec_u32 by_number; /* 0 until it is met; then its position in `met`, or its `shown`, plus
			      one */
	VEC(struct dense_sum) met;

	/* For any others: */
	struct recent_sum *recent;
	size_t leaving_count;

	/* These are not cleared. The last three are by picked row. */
	struct row_sum leaving[BATCH]; /* on their way to the sums */
	struct stored_values values;
	struct coded_values coded;
	uint32_t numbers[BLOCK_ROWS]; /* of the keys, or else of the leaves' frames */
	uint32_t tuples[BLOCK_ROWS];
	uint64_t addresses[BLOCK_ROWS];
};

struct summing {
	const struct grouping *grouping;
	struct summer {
		_Alignas(64) row_sums sums;
		/* Where it sums one set of threads after another: */
		vec_u32 guesses; /* the number of a sum, in the place of each recent one */
		VEC(struct row_sum) admitted;
		cutoffs cutoffs;
		vec_bool functions;
	} workers[PARALLEL_MAX];
};

/* In passes of their own, the loads overlap. */
static struct pidx_error *find_leaves(const struct grouping *grouping, const struct picked *picked,
				      struct grouper *own)
{
	struct pidx_index *index = grouping->selection->index;

	if (grouping_needs_frames(grouping))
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
	return NULL;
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

/* Most groupings are simple, and their loops are compiled apart. */
enum kind {
	SIMPLE,
	GENERAL
};

#define FOR_EACH_KIND static inline __attribute__((always_inline))
#define CALL_FOR_KIND(function, grouping, ...)                                                     \
	(grouping_is_simple(grouping) ? function(grouping, __VA_ARGS__, SIMPLE)                    \
				      : function(grouping, __VA_ARGS__, GENERAL))

FOR_EACH_KIND struct row_key key_of(const struct grouping *grouping, const struct picked *picked,
				    struct grouper *own, size_t i, enum kind kind)
{
	const struct block *block = &picked->block;
	size_t row = picked->rows[i];
	struct row_key key = { .event = (uint32_t)block_at(block, COLUMN_EVENT, row) };

	if (grouping->thread_stands_for.count)
		key.thread = grouping->thread_stands_for.at[block_at(block, COLUMN_THREAD, row)];
	if (kind == SIMPLE && grouping->function_stands_for.count)
		key.function = grouping->function_of_frame.at[own->numbers[i]];
	if (kind == SIMPLE)
		return key;
	if (grouping_needs_frames(grouping))
		grouping_key_of_frame(grouping, own->numbers[i], &key);
	if (grouping->by_cpu)
		key.cpu = (uint32_t)block_at(block, COLUMN_CPU, row);
	if (grouping->time_quantum) {
		uint64_t time = block_at(block, COLUMN_TIME, row);

		key.time =
			time < PIDX_NO_TIME ? time - time % grouping->time_quantum : PIDX_NO_TIME;
	}
	if (grouping->by_address)
		key.address = own->addresses[i];
	if (grouping->tuples)
		key.tuple = own->tuples[i];
	return key;
}

static struct pidx_error *prepare(const struct grouping *grouping, unsigned worker,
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

static struct pidx_error *prepare_hashing(const struct grouping *grouping,
					  const struct picked *picked, struct grouper *own)
{
	if (!own->recent &&
	    !(own->recent = table_alloc(grouping->recent_count, sizeof(*own->recent))))
		return error_no_memory();
	return find_leaves(grouping, picked, own);
}

/* A small space with the block's keys: the thread's own, a wider one, or else a new one. */
static bool choose_space(const struct grouping *grouping, const struct picked *picked,
			 const struct grouper *own, struct key_space *space)
{
	const struct selection *selection = grouping->selection;
	uint64_t most = selection->rows / selection->plan->query.jobs;

	if (grouping->by_address)
		return false;
	most = most < FEWEST_DENSE_KEYS ? FEWEST_DENSE_KEYS
	       : most > MOST_DENSE_KEYS ? MOST_DENSE_KEYS
					: most;
	*space = key_space_of(grouping, picked,
			      grouping->tuples ? tuples_count(grouping->tuples) : 0);
	struct key_space wider = key_space_join(space, &own->space);

	if (own->by_number.count && key_space_size(&wider) <= most)
		*space = wider;
	return key_space_size(space) <= most;
}

static bool is_new_space(const struct grouper *own, const struct key_space *space)
{
	return !own->by_number.count || memcmp(space, &own->space, sizeof(*space)) != 0;
}

static struct pidx_error *enter_space(struct grouper *own, const struct key_space *space)
{
	size_t size = (size_t)key_space_size(space);

	vec_each(sum, &own->met)
		own->by_number.at[sum->number] = 0;
	own->met.count = 0;
	own->space = *space;
	return size > own->by_number.count ? vec_resize(&own->by_number, size) : NULL;
}

/* Functions alone get neighbouring slots, so that none meet; and so do threads alone. */
static inline size_t slot_of(const struct grouping *grouping, struct row_key key)
{
	uint64_t rest = key.line + (key.event + ((uint64_t)key.cpu << 8)) * 0x1b873593ULL +
			key.address + key.time + key.tuple * 0x2545f491ULL;
	size_t stride = grouping_needs_frames(grouping) ? 0x9e37 : 1;

	return (key.function + key.thread * stride + (size_t)(rest * 0x9e3779b97f4a7c15 >> 40)) &
	       (grouping->recent_count - 1);
}

FOR_EACH_KIND bool holds_key(const struct row_key *held, struct row_key key, enum kind kind)
{
	/* With ==, two members are compared as one through memory, which stalls. */
	return !((held->function ^ key.function) | (held->thread ^ key.thread) |
		 (held->event ^ key.event)) &&
	       (kind != GENERAL || !((held->line ^ key.line) | (held->address ^ key.address) |
				     (held->time ^ key.time) | (held->cpu ^ key.cpu) |
				     (held->file ^ key.file) | (held->tuple ^ key.tuple)));
}

FOR_EACH_KIND void find_rows(const struct grouping *grouping, const struct picked *picked,
			     const row_sums *sums, struct grouper *own, uint32_t *restrict shown,
			     enum kind kind)
{
	for (size_t i = 0; i < picked->count; i++) {
		struct row_key key = key_of(grouping, picked, own, i, kind);
		struct recent_sum *slot = &own->recent[slot_of(grouping, key)];

		if (!slot->knows_shown || !holds_key(&slot->key, key, kind)) {
			slot->key = key;
			const struct row_sum *sum = dict_find(sums, &slot->key);

			slot->shown = sum ? sum->shown : 0;
			slot->knows_shown = true;
		}
		shown[i] = slot->shown;
	}
}

static struct pidx_error *find_dense(const struct grouping *grouping, const struct picked *picked,
				     const row_sums *sums, struct grouper *own,
				     uint32_t *restrict shown)
{
	uint32_t *known = own->by_number.at;
	bool in_base;

	TRY(key_space_number(&own->space, grouping, picked, own->tuples, shown));
	for (size_t i = 0, count = picked->count; i < count; i++) {
		if (__builtin_expect(!known[shown[i]], 0)) {
			struct row_key key =
				key_space_key(&own->space, grouping, shown[i], &in_base);
			const struct row_sum *sum = dict_find(sums, &key);

			TRY(vec_push(&own->met, (struct dense_sum){ .number = shown[i] }));
			known[shown[i]] = (sum ? sum->shown : 0) + 1;
		}
		shown[i] = known[shown[i]] - 1;
	}
	return NULL;
}

struct pidx_error *grouping_find(const struct grouping *grouping, const row_sums *sums,
				 unsigned worker, const struct picked *picked, uint32_t *shown)
{
	struct key_space space;
	struct grouper *own;

	if (!picked->count)
		return NULL;
	TRY(prepare(grouping, worker, picked, &own));
	if (choose_space(grouping, picked, own, &space)) {
		if (is_new_space(own, &space))
			TRY(enter_space(own, &space));
		return find_dense(grouping, picked, sums, own, shown);
	}
	TRY(prepare_hashing(grouping, picked, own));
	CALL_FOR_KIND(find_rows, grouping, picked, sums, own, shown);
	return NULL;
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

static inline struct pidx_error *add(row_sums *sums, struct row_key key, struct pidx_weight weight,
				     bool in_base)
{
	struct row_sum *sum;

	TRY(dict_get(sums, &key, &sum));
	weight_add(in_base ? &sum->base : &sum->weight, weight);
	return NULL;
}

static struct pidx_error *sum_function_totals(const struct grouping *grouping, row_sums *out)
{
	struct pidx_index *index = grouping->selection->index;

	TRY(index_load(index, INDEX_NEEDS(FUNCTION_TOTALS)));
	for (size_t i = 0; i < index_count(index, ARRAY_FUNCTION_TOTALS); i++) {
		const struct index_function_total *total = &index->tables.function_totals[i];
		struct row_key key = { .event = total->event };

		if (grouping->function_stands_for.count)
			key.function = grouping->function_stands_for.at[total->function];
		if (grouping->selection->events.at[total->event])
			TRY(add(out, key, total->weight,
				index_part_of(index, ARRAY_FUNCTION_TOTALS, (uint32_t)i)->is_base));
	}
	return NULL;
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

static struct pidx_error *add_all(row_sums *sums, const struct row_sum *items, size_t count)
{
	for (size_t first = 0; first < count; first += BATCH)
		TRY(add_batch(sums, items + first, count - first < BATCH ? count - first : BATCH));
	return NULL;
}

static struct pidx_error *add_leaving(struct grouper *own, row_sums *sums)
{
	size_t count = own->leaving_count;

	own->leaving_count = 0;
	return add_batch(sums, own->leaving, count);
}

static inline struct pidx_error *let_leave(struct grouper *own, const struct row_key *key,
					   struct pidx_weight weight, bool in_base, row_sums *sums)
{
	if (!weight.samples)
		return NULL;
	struct row_sum *item = &own->leaving[own->leaving_count++];

	*item = (struct row_sum){ .key = *key };
	*(in_base ? &item->base : &item->weight) = weight;
	return own->leaving_count == BATCH ? add_leaving(own, sums) : NULL;
}

static inline struct pidx_error *move_to_sums(struct grouper *own, struct recent_sum *slot,
					      row_sums *sums)
{
	struct pidx_weight weight = slot->weight;

	slot->weight = (struct pidx_weight){ 0 };
	return let_leave(own, &slot->key, weight, slot->in_base, sums);
}

FOR_EACH_KIND struct pidx_error *sum_rows(const struct grouping *grouping,
					  const struct picked *picked, row_sums *sums,
					  struct grouper *own, enum kind kind)
{
	bool in_base = picked->part->is_base;

	for (size_t i = 0; i < picked->count; i++) {
		struct row_key key = key_of(grouping, picked, own, i, kind);
		struct recent_sum *slot = &own->recent[slot_of(grouping, key)];

		if (!holds_key(&slot->key, key, kind) || slot->in_base != in_base) {
			TRY(move_to_sums(own, slot, sums));
			slot->key = key;
			slot->in_base = in_base;
		}
		weight_add(&slot->weight, row_weight(&picked->block, picked->rows[i]));
	}
	return NULL;
}

static struct pidx_error *move_dense_to_sums(const struct grouping *grouping, struct grouper *own,
					     row_sums *sums)
{
	bool in_base;

	vec_each(sum, &own->met) {
		struct row_key key = key_space_key(&own->space, grouping, sum->number, &in_base);

		TRY(let_leave(
			own, &key,
			(struct pidx_weight){ .samples = sum->samples, .period = sum->period },
			in_base, sums));
	}
	return NULL;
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

static struct pidx_error *sum_dense(const struct grouping *grouping, const struct picked *picked,
				    struct grouper *own)
{
	size_t unmet = own->by_number.count - own->met.count;

	TRY(key_space_number(&own->space, grouping, picked, own->tuples, own->numbers));
	TRY(vec_reserve(&own->met, unmet < picked->count ? unmet : picked->count));
	find_positions(own, own->numbers, picked->count);
	if (picked->block.columns[COLUMN_SAMPLES].width)
		add_dense(picked, own->numbers, own->met.at, true, true);
	else if (picked->block.columns[COLUMN_PERIOD].width)
		add_dense(picked, own->numbers, own->met.at, false, true);
	else
		add_dense(picked, own->numbers, own->met.at, false, false);
	return NULL;
}

static struct pidx_error *sum_block(void *context, unsigned worker, const struct picked *picked)
{
	struct summing *summing = context;
	const struct grouping *grouping = summing->grouping;
	row_sums *sums = &summing->workers[worker].sums;
	struct key_space space;
	struct grouper *own;

	if (!picked->count)
		return NULL;
	TRY(prepare(grouping, worker, picked, &own));
	if (!choose_space(grouping, picked, own, &space)) {
		TRY(prepare_hashing(grouping, picked, own));
		return CALL_FOR_KIND(sum_rows, grouping, picked, sums, own);
	}
	if (is_new_space(own, &space)) {
		TRY(move_dense_to_sums(grouping, own, sums));
		TRY(enter_space(own, &space));
	}
	return sum_dense(grouping, picked, own);
}

static void summing_deinit(struct summing *summing)
{
	unsigned jobs = summing->grouping->selection->plan->query.jobs;

	for (struct summer *own = summing->workers; own < summing->workers + jobs; own++) {
		dict_deinit(&own->sums);
		vec_deinit(&own->guesses);
		vec_deinit(&own->admitted);
		cutoffs_deinit(&own->cutoffs);
		vec_deinit(&own->functions);
	}
}

struct pidx_error *grouping_sum(const struct grouping *grouping, row_sums *out)
{
	const struct selection *selection = grouping->selection;
	SCOPED(summing_deinit) struct summing summing = { .grouping = grouping };

	if (grouping_reads_totals(grouping))
		return sum_function_totals(grouping, out);
	TRY(selection_scan(selection, grouping_needs_each_sample(grouping), sum_block, &summing));
	*out = summing.workers[0].sums;
	summing.workers[0].sums = (row_sums){ 0 };
	for (size_t i = 0; i < selection->plan->query.jobs; i++) {
		struct grouper *own = grouping->workers[i];
		const row_sums *sums = &summing.workers[i].sums;

		if (!own)
			continue;
		TRY(move_dense_to_sums(grouping, own, out));
		for (size_t slot = 0; own->recent && slot < grouping->recent_count; slot++)
			TRY(move_to_sums(own, &own->recent[slot], out));
		TRY(add_leaving(own, out));
		TRY(add_all(out, sums->at, sums->count));
		own->met.count = own->by_number.count = 0;
	}
	return NULL;
}

/* The sums of one set are few enough to be added to where they are. */
FOR_EACH_KIND struct pidx_error *sum_rows_of_set(const struct grouping *grouping,
						 const struct picked *picked, struct summer *summer,
						 struct grouper *own, enum kind kind)
{
	row_sums *sums = &summer->sums;

	for (size_t i = 0; i < picked->count; i++) {
		struct row_key key = key_of(grouping, picked, own, i, kind);
		uint32_t *guess = &summer->guesses.at[slot_of(grouping, key)];

		if (*guess >= sums->count || !holds_key(&sums->at[*guess].key, key, kind)) {
			struct row_key wanted = key;
			struct row_sum *sum;

			TRY(dict_get(sums, &wanted, &sum));
			*guess = (uint32_t)(sum - sums->at);
		}
		weight_add(&sums->at[*guess].weight, row_weight(&picked->block, picked->rows[i]));
	}
	return NULL;
}

static struct pidx_error *sum_slice(void *context, unsigned worker, const struct picked *picked)
{
	struct summing *summing = context;
	const struct grouping *grouping = summing->grouping;
	struct summer *summer = &summing->workers[worker];
	struct grouper *own;

	if (!picked->count)
		return NULL;
	TRY(vec_resize(&summer->guesses, grouping->recent_count));
	TRY(prepare(grouping, worker, picked, &own));
	TRY(find_leaves(grouping, picked, own));
	return CALL_FOR_KIND(sum_rows_of_set, grouping, picked, summer, own);
}

/* No other set adds to these sums, so those that will be cut need no more room. */
static struct pidx_error *end_set(void *context, unsigned worker, size_t set)
{
	struct summing *summing = context;
	const struct grouping *grouping = summing->grouping;
	const struct plan *plan = grouping->selection->plan;
	struct summer *own = &summing->workers[worker];
	bool admitted;

	(void)set;
	TRY(vec_resize(&own->cutoffs, grouping->cut.count));
	TRY(vec_resize(&own->functions, grouping->cut_functions.count));
	vec_each(sum, &own->sums) {
		TRY(cutoff_offer(&own->cutoffs.at[sum->key.event], plan,
				 plan_weigh(plan, sum->weight), sum->weight, &admitted));
		if (admitted)
			TRY(vec_push(&own->admitted, *sum));
		else if (own->functions.count)
			own->functions.at[sum->key.function] = true;
	}
	dict_clear(&own->sums);
	return NULL;
}

/* Each thread has many rows, which are ranked by their own weight, and most of which are cut. */
static bool may_cut_early(const struct grouping *grouping)
{
	const struct plan *plan = grouping->selection->plan;

	return plan_cuts_rows(plan) && plan->view->takes & TAKES_SORT && !plan->compares &&
	       !plan->query.children && !plan_groups_events(plan) &&
	       (plan->has_key[PIDX_KEY_PID] || plan->has_key[PIDX_KEY_TID]) &&
	       (grouping_needs_frames(grouping) || !grouping_is_simple(grouping));
}

struct pidx_error *grouping_sum_uncut(struct grouping *grouping, row_sums *out)
{
	const struct selection *selection = grouping->selection;
	SCOPED(slice_sets_deinit) struct slice_sets sets = { 0 };

	if (may_cut_early(grouping))
		TRY(thread_sets_make(selection, grouping_needs_each_sample(grouping),
				     &grouping->thread_stands_for, &sets));
	if (!sets.ends.count)
		return grouping_sum(grouping, out);
	SCOPED(summing_deinit) struct summing summing = { .grouping = grouping };

	TRY(vec_resize(&grouping->cut, index_count(selection->index, ARRAY_EVENTS)));
	TRY(vec_resize(&grouping->cut_functions, grouping->function_stands_for.count));
	TRY(selection_scan_sets(selection, &sets, sum_slice, end_set, &summing));
	for (struct summer *own = summing.workers; own < summing.workers + PARALLEL_MAX; own++) {
		cutoffs_add(&grouping->cut, &own->cutoffs);
		for (size_t i = 0; i < own->functions.count; i++)
			grouping->cut_functions.at[i] |= own->functions.at[i];
		TRY(add_all(out, own->admitted.at, own->admitted.count));
	}
	return NULL;
}
