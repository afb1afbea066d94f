/* Adding the selected samples up by row, and finding a sample's row again. */
#include "query/table/grouper.h"

struct summing {
	const struct grouping *grouping;
	struct summer {
		_Alignas(64) row_sums sums;
	} workers[PARALLEL_MAX];
};

static struct pidx_error *prepare_hashing(const struct grouping *grouping,
					  const struct picked *picked, struct grouper *own)
{
	if (!own->recent &&
	    !(own->recent = table_alloc(grouping->recent_count, sizeof(*own->recent))))
		return error_no_memory();
	return grouper_find_leaves(grouping, picked, own);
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

#pragma GCC unroll 4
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
	struct grouper *own;
	bool is_dense;

	if (!picked->count)
		return NULL;
	TRY(grouper_prepare(grouping, worker, picked, &own));
	TRY(grouper_number(grouping, picked, own, NULL, shown, &is_dense));
	if (is_dense)
		return find_dense(grouping, picked, sums, own, shown);
	TRY(prepare_hashing(grouping, picked, own));
	CALL_FOR_KIND(find_rows, grouping, picked, sums, own, shown);
	return NULL;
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

static inline struct pidx_error *move_to_sums(struct grouper *own, struct recent_sum *slot,
					      row_sums *sums)
{
	struct pidx_weight weight = slot->weight;

	slot->weight = (struct pidx_weight){ 0 };
	return grouper_let_leave(own, &slot->key, weight, slot->in_base, sums);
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

static struct pidx_error *sum_block(void *context, unsigned worker, const struct picked *picked)
{
	struct summing *summing = context;
	const struct grouping *grouping = summing->grouping;
	row_sums *sums = &summing->workers[worker].sums;
	struct grouper *own;
	bool is_dense;

	if (!picked->count)
		return NULL;
	TRY(grouper_prepare(grouping, worker, picked, &own));
	TRY(grouper_number(grouping, picked, own, sums, own->numbers, &is_dense));
	if (is_dense)
		return grouper_sum_dense(picked, own);
	TRY(prepare_hashing(grouping, picked, own));
	return CALL_FOR_KIND(sum_rows, grouping, picked, sums, own);
}

static void summing_deinit(struct summing *summing)
{
	struct jobs jobs = summing->grouping->selection->plan->jobs;

	for (struct summer *own = summing->workers; own < summing->workers + jobs.count; own++)
		dict_deinit(&own->sums);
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
	for (size_t i = 0; i < selection->plan->jobs.count; i++) {
		struct grouper *own = grouping->workers[i];
		const row_sums *sums = &summing.workers[i].sums;

		if (!own)
			continue;
		TRY(grouper_empty_dense(grouping, own, out));
		for (size_t slot = 0; own->recent && slot < grouping->recent_count; slot++)
			TRY(move_to_sums(own, &own->recent[slot], out));
		TRY(grouper_add_leaving(own, out));
		TRY(row_sums_add(out, sums->at, sums->count));
		own->has_space = false;
	}
	return NULL;
}
