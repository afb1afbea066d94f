/* Summing a table by pid or tid one set of threads at a time, to keep only what may be shown. */
#include "query/table/grouper.h"
#include "query/table/set_totals.h"
#include "query/table/sifted.h"

struct summing {
	const struct grouping *grouping;
	const struct thread_sets *sets;
	struct summer {
		_Alignas(64) row_sums sums; /* of the set, where they are not in the grouper */
		struct span threads;
		vec_u32 guesses; /* the number of a sum, in the place of each recent one */
		struct sifted sifted;
	} workers[PARALLEL_MAX];
};

static void summing_deinit(struct summing *summing)
{
	for (struct summer *own = summing->workers; own < summing->workers + PARALLEL_MAX; own++) {
		dict_deinit(&own->sums);
		vec_deinit(&own->guesses);
		sifted_deinit(&own->sifted);
	}
	grouping_forget(summing->grouping);
}

static struct pidx_error *begin_set(void *context, unsigned worker, size_t set)
{
	struct summing *summing = context;
	const struct grouping *grouping = summing->grouping;
	const uint32_t *firsts = summing->sets->first_groups.at;
	struct summer *own = &summing->workers[worker];

	own->threads = (struct span){ firsts[set], firsts[set + 1] - 1 };
	if (grouping->workers[worker])
		grouping->workers[worker]->has_space = false;
	return sifted_begin(&own->sifted, grouping);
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
		TRY(sifted_offer(&own->sifted, plan, sum->key.event, sum->key.function, sum->weight,
				 sum->weight, &admitted));
		if (admitted)
			TRY(vec_push(&own->sifted.admitted, *sum));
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
	bool admitted, in_base;

	vec_each(sum, &grouper->met) {
		struct pidx_weight weight = { .samples = sum->samples, .period = sum->period };
		uint32_t event = (uint32_t)digits[DIGIT_EVENT].first +
				 (events > 1 ? sum->number / event_stride % events : 0);

		TRY(sifted_offer(&own->sifted, plan, event, codes[sum->number % radix].function,
				 weight, weight, &admitted));
		if (admitted)
			TRY(vec_push(&own->sifted.admitted,
				     (struct row_sum){ key_space_key(&grouper->space, grouping,
								     sum->number, &in_base),
						       .weight = weight }));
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

static struct pidx_error *sum_sets(struct grouping *grouping, const struct thread_sets *sets,
				   row_sums *out)
{
	static const struct set_visitor visitor = { begin_set, end_set, sum_slice };
	SCOPED(summing_deinit) struct summing summing = { grouping, .sets = sets };

	TRY(selection_scan_sets(grouping->selection, &sets->rows, &visitor, &summing));
	for (size_t i = 0; i < grouping->selection->plan->jobs.count; i++)
		TRY(sifted_hand_in(&summing.workers[i].sifted, grouping, out));
	return NULL;
}

/* Each thread has many rows, whose ranks follow from its own samples, and most of which are cut. */
static bool may_cut_early(const struct grouping *grouping)
{
	const struct plan *plan = grouping->selection->plan;

	return plan_cuts_rows(plan) && plan->view->takes & TAKES_SORT && !plan->compares &&
	       (!plan->query.children || set_totals_apply(grouping)) && !plan_groups_events(plan) &&
	       plan_goes_by_thread(plan) &&
	       (grouping_needs_frames(grouping) || !grouping_is_simple(grouping));
}

struct pidx_error *grouping_sum_uncut(struct grouping *grouping, row_sums *out)
{
	const struct selection *selection = grouping->selection;
	SCOPED(thread_sets_deinit) struct thread_sets sets = { 0 };

	if (may_cut_early(grouping))
		TRY(thread_sets_make(selection, grouping_needs_each_sample(grouping),
				     &grouping->threads, &sets));
	if (!sets.rows.ends.count)
		return grouping_sum(grouping, out);
	return (selection->plan->query.children ? set_totals_sum : sum_sets)(grouping, &sets, out);
}
