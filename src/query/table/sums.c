/* Adding the selected samples up by row, and finding a sample's row again. */
#include "query/select/thread_sets.h"
#include "query/table/grouping.h"

enum {
	BATCH = 64,
	LONG_RUN = 16,
	FEW_TUPLES = 1 << 9
};

/* Most rows go to a sum that was used a moment ago. Each thread finds those without a probe. */
struct recent_sum {
	struct row_key key;
	struct pidx_weight weight; /* that is not in the sums yet */
	uint32_t shown;
	bool in_base, knows_shown;
};

/* What the keys need of the picked rows' leaves. In passes of their own, the loads overlap. */
struct leaves {
	uint32_t frames[BLOCK_ROWS], functions[BLOCK_ROWS];
	uint64_t addresses[BLOCK_ROWS];
};

struct grouper {
	struct leaves leaves;
	struct row_sum leaving[BATCH]; /* the recent ones, for the sums */
	size_t leaving_count;
	struct recent_sum recent[];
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

static struct pidx_error *find_leaves(const struct grouping *grouping, const struct picked *picked,
				      struct leaves *leaves)
{
	struct pidx_index *index = grouping->selection->index;
	size_t count = grouping_needs_frames(grouping) ? picked->count : 0;

	for (size_t i = 0; i < count; i++)
		TRY(index_stack(index, block_at(&picked->block, COLUMN_STACK, picked->rows[i]),
				STACK_LEAF, &leaves->frames[i]));
	for (size_t i = 0; i < count; i++)
		leaves->functions[i] = index->tables.frames[leaves->frames[i]].function;
	for (size_t i = 0; grouping->by_address && i < count; i++) {
		size_t row = picked->rows[i];

		/* Unless frames are hidden, the leaf is the sampled one. */
		if (index_stored(index) == index)
			leaves->addresses[i] =
				frame_address(index, block_at(&picked->block, COLUMN_MAPPING, row),
					      leaves->frames[i]);
		else
			TRY(sampled_address(index, &picked->block, row, &leaves->addresses[i]));
	}
	return NULL;
}

static struct pidx_error *find_tuples(const struct grouping *grouping, const struct picked *picked,
				      uint32_t *tuples)
{
	SCOPED(release_memory) struct stored_values *values = NULL;

	TRY(field_room(&values));
	memset(tuples, 0, picked->count * sizeof(*tuples));
	vec_each(key, &grouping->keys->fields) {
		if (key->kind->of_row)
			continue;
		TRY(field_load(key, picked, values));
		TRY(tuples_extend(grouping->tuples, picked, values, tuples));
	}
	return NULL;
}

/* The tuples of the picked rows lie after the recent sums, if there are any. */
static inline uint32_t *tuples_of(const struct grouping *grouping, struct grouper *own)
{
	return (uint32_t *)(own->recent + grouping->recent_count);
}

/* Most groupings are simple, and their loops are compiled apart. */
enum kind {
	IN_RUNS, /* the key is no more than the thread and the event, and neighbours share it */
	SIMPLE,
	GENERAL
};

#define FOR_EACH_KIND static inline __attribute__((always_inline))
#define CALL_FOR_KIND(function, grouping, picked, ...)                                             \
	(!grouping_is_simple(grouping)	   ? function(grouping, picked, __VA_ARGS__, GENERAL)      \
	 : comes_in_runs(grouping, picked) ? function(grouping, picked, __VA_ARGS__, IN_RUNS)      \
					   : function(grouping, picked, __VA_ARGS__, SIMPLE))

FOR_EACH_KIND size_t end_of_key(const struct picked *picked, size_t first, enum kind kind)
{
	const struct column *threads = &picked->block.columns[COLUMN_THREAD],
			    *events = &picked->block.columns[COLUMN_EVENT];
	size_t end = first + 1;

	if (kind != IN_RUNS)
		return end;
	uint64_t thread = column_at(threads, picked->rows[first]),
		 event = column_at(events, picked->rows[first]);

	while (end < picked->count && column_at(threads, picked->rows[end]) == thread &&
	       (!events->width || column_at(events, picked->rows[end]) == event))
		end++;
	return end;
}

/* A guess from the middle of the block. The end of each run costs a mispredicted branch. */
static bool comes_in_runs(const struct grouping *grouping, const struct picked *picked)
{
	size_t middle = picked->count / 2;

	return middle && !grouping_needs_frames(grouping) &&
	       end_of_key(picked, middle, IN_RUNS) - middle >= LONG_RUN;
}

FOR_EACH_KIND struct row_key key_of(const struct grouping *grouping, const struct picked *picked,
				    struct grouper *own, size_t i, enum kind kind)
{
	const struct leaves *leaves = &own->leaves;
	const struct pidx_index *index = grouping->selection->index;
	const struct block *block = &picked->block;
	size_t row = picked->rows[i];
	struct row_key key = { .event = (uint32_t)block_at(block, COLUMN_EVENT, row) };

	if (grouping->thread_stands_for.count)
		key.thread = grouping->thread_stands_for.at[block_at(block, COLUMN_THREAD, row)];
	if (kind == SIMPLE ? grouping->function_stands_for.count : grouping_needs_frames(grouping))
		grouping_place(grouping, leaves->functions[i],
			       kind == GENERAL && grouping_needs_sources(grouping)
				       ? index->tables.frames[leaves->frames[i]].source
				       : 0,
			       &key);
	if (kind != GENERAL)
		return key;
	if (grouping->by_cpu)
		key.cpu = (uint32_t)block_at(block, COLUMN_CPU, row);
	if (grouping->time_quantum) {
		uint64_t time = block_at(block, COLUMN_TIME, row);

		key.time =
			time < PIDX_NO_TIME ? time - time % grouping->time_quantum : PIDX_NO_TIME;
	}
	if (grouping->by_address)
		key.address = leaves->addresses[i];
	if (grouping->tuples)
		key.tuple = tuples_of(grouping, own)[i];
	return key;
}

static struct pidx_error *prepare(const struct grouping *grouping, unsigned worker,
				  const struct picked *picked, struct grouper **out)
{
	struct grouper **own = &grouping->workers[worker];

	if (!*own)
		*own = table_alloc(
			1, sizeof(**own) + grouping->recent_count * sizeof(struct recent_sum) +
				   (grouping->tuples ? BLOCK_ROWS * sizeof(uint32_t) : 0));
	*out = *own;
	if (!*own)
		return error_no_memory();
	if (grouping->tuples && picked->count)
		TRY(find_tuples(grouping, picked, tuples_of(grouping, *own)));
	return find_leaves(grouping, picked, &(*own)->leaves);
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
	for (size_t i = 0; i < picked->count;) {
		struct row_key key = key_of(grouping, picked, own, i, kind);
		struct recent_sum *slot = &own->recent[slot_of(grouping, key)];

		if (!slot->knows_shown || !holds_key(&slot->key, key, kind)) {
			slot->key = key;
			const struct row_sum *sum = dict_find(sums, &slot->key);

			slot->shown = sum ? sum->shown : 0;
			slot->knows_shown = true;
		}
		for (size_t end = end_of_key(picked, i, kind); i < end; i++)
			shown[i] = slot->shown;
	}
}

/* The block's rows differ in nothing but their tuples, which are small enough to index an array. */
static bool has_few_tuples(const struct grouping *grouping, const struct picked *picked)
{
	return grouping->tuples && grouping->keys->in_tuple == grouping->keys->fields.count &&
	       !picked->block.columns[COLUMN_EVENT].width && picked->count >= FEW_TUPLES &&
	       tuples_count(grouping->tuples) < FEW_TUPLES;
}

static struct row_key key_of_tuple(const struct picked *picked, uint32_t tuple)
{
	return (struct row_key){ .event = (uint32_t)block_at(&picked->block, COLUMN_EVENT, 0),
				 .tuple = tuple };
}

static void find_few_tuples(const struct picked *picked, const uint32_t *tuples,
			    const row_sums *sums, uint32_t *restrict shown)
{
	uint32_t shown_plus_one[FEW_TUPLES] = { 0 };

	for (size_t i = 0; i < picked->count; i++) {
		if (!shown_plus_one[tuples[i]]) {
			struct row_key key = key_of_tuple(picked, tuples[i]);
			const struct row_sum *sum = dict_find(sums, &key);

			shown_plus_one[tuples[i]] = (sum ? sum->shown : 0) + 1;
		}
		shown[i] = shown_plus_one[tuples[i]] - 1;
	}
}

struct pidx_error *grouping_find(const struct grouping *grouping, const row_sums *sums,
				 unsigned worker, const struct picked *picked, uint32_t *shown)
{
	struct grouper *own;

	TRY(prepare(grouping, worker, picked, &own));
	if (has_few_tuples(grouping, picked))
		find_few_tuples(picked, tuples_of(grouping, own), sums, shown);
	else
		CALL_FOR_KIND(find_rows, grouping, picked, sums, own, shown);
	return NULL;
}

void grouping_forget(const struct grouping *grouping)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		for (size_t slot = 0; grouping->workers[i] && slot < grouping->recent_count; slot++)
			grouping->workers[i]->recent[slot].knows_shown = false;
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

static inline struct pidx_error *move_to_sums(struct grouper *own, struct recent_sum *slot,
					      row_sums *sums)
{
	if (!slot->weight.samples)
		return NULL;
	struct row_sum *item = &own->leaving[own->leaving_count++];

	*item = (struct row_sum){ .key = slot->key };
	*(slot->in_base ? &item->base : &item->weight) = slot->weight;
	slot->weight = (struct pidx_weight){ 0 };
	return own->leaving_count == BATCH ? add_leaving(own, sums) : NULL;
}

FOR_EACH_KIND struct pidx_error *sum_rows(const struct grouping *grouping,
					  const struct picked *picked, row_sums *sums,
					  struct grouper *own, enum kind kind)
{
	bool in_base = picked->part->is_base;

	for (size_t i = 0; i < picked->count;) {
		struct row_key key = key_of(grouping, picked, own, i, kind);
		struct pidx_weight weight = { 0 };
		struct recent_sum *slot = &own->recent[slot_of(grouping, key)];

		if (!holds_key(&slot->key, key, kind) || slot->in_base != in_base) {
			TRY(move_to_sums(own, slot, sums));
			slot->key = key;
			slot->in_base = in_base;
		}
		for (size_t end = end_of_key(picked, i, kind); i < end; i++)
			weight_add(&weight, row_weight(&picked->block, picked->rows[i]));
		weight_add(&slot->weight, weight);
	}
	return NULL;
}

static struct pidx_error *sum_few_tuples(const struct picked *picked, const uint32_t *tuples,
					 row_sums *sums)
{
	struct pidx_weight weights[FEW_TUPLES] = { 0 };
	const struct column samples = picked->block.columns[COLUMN_SAMPLES],
			    periods = picked->block.columns[COLUMN_PERIOD];

	for (size_t i = 0; i < picked->count; i++) {
		struct pidx_weight *sum = &weights[tuples[i]];

		sum->samples += samples.width ? column_at(&samples, picked->rows[i]) : samples.base;
		sum->period += column_at(&periods, picked->rows[i]);
	}
	for (uint32_t tuple = 0; tuple < FEW_TUPLES; tuple++)
		if (weights[tuple].samples)
			TRY(add(sums, key_of_tuple(picked, tuple), weights[tuple],
				picked->part->is_base));
	return NULL;
}

static struct pidx_error *sum_block(void *context, unsigned worker, const struct picked *picked)
{
	struct summing *summing = context;
	const struct grouping *grouping = summing->grouping;
	struct grouper *own;

	TRY(prepare(grouping, worker, picked, &own));
	if (has_few_tuples(grouping, picked))
		return sum_few_tuples(picked, tuples_of(grouping, own),
				      &summing->workers[worker].sums);
	return CALL_FOR_KIND(sum_rows, grouping, picked, &summing->workers[worker].sums, own);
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

		for (size_t slot = 0; own && slot < grouping->recent_count; slot++)
			TRY(move_to_sums(own, &own->recent[slot], out));
		if (own)
			TRY(add_leaving(own, out));
		TRY(add_all(out, sums->at, sums->count));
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

	TRY(vec_resize(&summer->guesses, grouping->recent_count));
	TRY(prepare(grouping, worker, picked, &own));
	return grouping_is_simple(grouping)
		       ? sum_rows_of_set(grouping, picked, summer, own, SIMPLE)
		       : sum_rows_of_set(grouping, picked, summer, own, GENERAL);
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
