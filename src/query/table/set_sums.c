/* Summing a table by pid or tid one set of threads at a time, to keep only what may be shown. */
#include "query/table/grouper.h"

struct summing {
	const struct grouping *grouping;
	struct thread_sets sets;
	struct summer {
		_Alignas(64) row_sums sums; /* of the set, where they are not in the grouper */
		struct span threads;
		vec_u32 guesses; /* the number of a sum, in the place of each recent one */
		VEC(struct row_sum) admitted;
		cutoffs cutoffs;
		vec_bool functions;
	} workers[PARALLEL_MAX];
};

static void summing_deinit(struct summing *summing)
{
	thread_sets_deinit(&summing->sets);
	for (struct summer *own = summing->workers; own < summing->workers + PARALLEL_MAX; own++) {
		dict_deinit(&own->sums);
		vec_deinit(&own->guesses);
		vec_deinit(&own->admitted);
		cutoffs_deinit(&own->cutoffs);
		vec_deinit(&own->functions);
	}
	grouping_forget(summing->grouping);
}

static struct pidx_error *begin_set(void *context, unsigned worker, size_t set)
{
	struct summing *summing = context;
	const struct grouping *grouping = summing->grouping;
	const uint32_t *firsts = summing->sets.first_groups.at;
	struct summer *own = &summing->workers[worker];

	own->threads = (struct span){ firsts[set], firsts[set + 1] - 1 };
	if (grouping->workers[worker])
		grouping->workers[worker]->has_space = false;
	TRY(vec_resize(&own->cutoffs, grouping->cut.count));
	return vec_resize(&own->functions, grouping->cut_functions.count + 1);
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
	bool is_dense;

	if (!picked->count)
		return NULL;
	TRY(grouper_prepare(grouping, worker, picked, &own));
	own->threads = &summer->threads;
	TRY(grouper_number(grouping, picked, own, &summer->sums, own->numbers, &is_dense));
	if (is_dense)
		return grouper_sum_dense(picked, own);
	TRY(vec_resize(&summer->guesses, grouping->recent_count));
	TRY(grouper_find_leaves(grouping, picked, own));
	return CALL_FOR_KIND(sum_rows_of_set, grouping, picked, summer, own);
}

static struct pidx_error *offer_sums(const struct plan *plan, struct summer *own)
{
	bool admitted;

	vec_each(sum, &own->sums) {
		TRY(cutoff_offer(&own->cutoffs.at[sum->key.event], plan,
				 plan_weigh(plan, sum->weight), sum->weight, &admitted));
		if (admitted)
			TRY(vec_push(&own->admitted, *sum));
		else
			own->functions.at[sum->key.function] = true;
	}
	dict_clear(&own->sums);
	return NULL;
}

/* Only those that are admitted need their whole key. */
static struct pidx_error *offer_dense(const struct grouping *grouping,
				      const struct grouper *grouper, struct summer *own)
{
	const struct plan *plan = grouping->selection->plan;
	const struct span *digits = grouper->space.digits;
	const uint32_t radix = (uint32_t)digits[DIGIT_CODE].last + 1;
	const struct code_key *codes =
		grouping_needs_codes(grouping) ? grouping->codes.list.at : &(struct code_key){ 0 };
	const uint32_t events =
			       (uint32_t)(digits[DIGIT_EVENT].last - digits[DIGIT_EVENT].first) + 1,
		       event_stride = key_space_stride(&grouper->space, DIGIT_EVENT);
	struct cutoff *of_first_event = &own->cutoffs.at[digits[DIGIT_EVENT].first];
	bool *functions = own->functions.at, admitted, in_base;

	vec_each(sum, &grouper->met) {
		struct pidx_weight weight = { .samples = sum->samples, .period = sum->period };
		struct cutoff *cutoff =
			of_first_event + (events > 1 ? sum->number / event_stride % events : 0);

		TRY(cutoff_offer(cutoff, plan, plan_weigh(plan, weight), weight, &admitted));
		if (admitted)
			TRY(vec_push(&own->admitted,
				     (struct row_sum){ key_space_key(&grouper->space, grouping,
								     sum->number, &in_base),
						       .weight = weight }));
		else
			functions[codes[sum->number % radix].function] = true;
	}
	return NULL;
}

/* No other set adds to these sums, so those that will be cut need no more room. */
static struct pidx_error *end_set(void *context, unsigned worker, size_t set)
{
	struct summing *summing = context;
	const struct grouping *grouping = summing->grouping;
	struct summer *own = &summing->workers[worker];
	struct grouper *grouper = grouping->workers[worker];

	(void)set;
	if (!grouper)
		return NULL;
	if (!own->sums.count) {
		TRY(offer_dense(grouping, grouper, own));
		return grouper_empty_dense(grouping, grouper, NULL);
	}
	TRY(grouper_empty_dense(grouping, grouper, &own->sums));
	return offer_sums(grouping->selection->plan, own);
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
	static const struct set_visitor visitor = { begin_set, end_set, sum_slice };
	const struct selection *selection = grouping->selection;

	if (!may_cut_early(grouping))
		return grouping_sum(grouping, out);
	SCOPED(summing_deinit) struct summing summing = { .grouping = grouping };

	TRY(thread_sets_make(selection, grouping_needs_each_sample(grouping), &grouping->threads,
			     &summing.sets));
	if (!summing.sets.rows.ends.count)
		return grouping_sum(grouping, out);
	TRY(vec_resize(&grouping->cut, index_count(selection->index, ARRAY_EVENTS)));
	TRY(vec_resize(&grouping->cut_functions, grouping->function_stands_for.count));
	TRY(selection_scan_sets(selection, &summing.sets.rows, &visitor, &summing));
	for (struct summer *own = summing.workers; own < summing.workers + PARALLEL_MAX; own++) {
		cutoffs_add(&grouping->cut, &own->cutoffs);
		for (size_t i = 0; i + 1 < own->functions.count; i++)
			grouping->cut_functions.at[i] |= own->functions.at[i];
		TRY(row_sums_add(out, own->admitted.at, own->admitted.count));
	}
	return NULL;
}
