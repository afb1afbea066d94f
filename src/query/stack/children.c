/* The total of each row: every stack counts once for each place that it passes through. */
#include "query/stack/stacks.h"

/* What the sort keys say of a step. */
struct place {
	struct row_key key;
};

/*
 * A clock runs on by the weight of each stack. A place is charged the time between coming onto the
 * stack and leaving it, so only the steps in which a stack differs from the last one cost anything.
 */
struct counter {
	_Alignas(64) row_sums totals;
	struct visit {
		struct pidx_weight sum; /* for the thread and event in hand */
		uint32_t times;		/* that it is on the stack */
		bool touched;
	} * visits; /* by place */
	struct pidx_weight clock;
	vec_u32 stack, touched;
	uint32_t context;
};

struct counting {
	struct report *report;
	struct stacks stacks;
	DICT(struct place) places;
	vec_u32 place_of_label;
	DICT(struct place) contexts; /* the rest of the keys: thread, event and so on */
	struct counter workers[PARALLEL_MAX];
};

static void counting_deinit(struct counting *counting)
{
	stacks_deinit(&counting->stacks);
	dict_deinit(&counting->places);
	dict_deinit(&counting->contexts);
	vec_deinit(&counting->place_of_label);
	for (struct counter *counter = counting->workers;
	     counter < counting->workers + PARALLEL_MAX; counter++) {
		dict_deinit(&counter->totals);
		free(counter->visits);
		vec_deinit(&counter->stack);
		vec_deinit(&counter->touched);
	}
}

static struct pidx_error *number_places(struct counting *counting)
{
	const struct report *report = counting->report;
	struct place *place;

	for (uint32_t label = 0; label < report->public.label_count; label++) {
		struct label_site site = labels_site(report, label);
		struct row_key key = { 0 };

		grouping_place(&report->grouping, site.function, site.source, &key);
		TRY(dict_get(&counting->places, &key, &place));
		TRY(vec_push(&counting->place_of_label, (uint32_t)(place - counting->places.at)));
	}
	return NULL;
}

static inline void leave_places(struct counter *counter, size_t kept)
{
	for (; counter->stack.count > kept; counter->stack.count--) {
		struct visit *visit = &counter->visits[counter->stack.at[counter->stack.count - 1]];

		weight_add(&visit->sum,
			   --visit->times ? (struct pidx_weight){ 0 } : counter->clock);
	}
}

static struct pidx_error *flush(const struct counting *counting, struct counter *counter,
				row_sums *into)
{
	bool splits = counting->stacks.splits_base;

	leave_places(counter, 0);
	vec_each(number, &counter->touched) {
		struct row_key key = counting->contexts.at[counter->context >> splits].key,
			       place = counting->places.at[*number].key;
		struct row_sum *total;

		key.function = place.function;
		key.file = place.file;
		key.line = place.line;
		TRY(dict_get(into, &key, &total));
		weight_add(splits && !(counter->context & 1) ? &total->weight : &total->other,
			   counter->visits[*number].sum);
		counter->visits[*number] = (struct visit){ 0 };
	}
	counter->touched.count = 0;
	return NULL;
}

static struct pidx_error *count_stack(void *context, unsigned worker, uint32_t group,
				      struct pidx_weight weight, struct spelling spelling)
{
	struct counting *counting = context;
	struct counter *counter = &counting->workers[worker];

	if (!counter->visits &&
	    !(counter->visits = calloc(counting->places.count, sizeof(*counter->visits))))
		return error_no_memory();
	if (group != counter->context)
		TRY(flush(counting, counter, &counter->totals));
	counter->context = group;
	leave_places(counter, spelling.kept);
	TRY(vec_reserve(&counter->stack, spelling.count));
	for (size_t i = counter->stack.count; i < spelling.count; i++) {
		uint32_t place = counter->stack.at[i] =
			counting->place_of_label.at[spelling.steps[i].label];
		struct visit *visit = &counter->visits[place];

		if (!visit->touched)
			TRY(vec_push(&counter->touched, place));
		visit->touched = true;
		weight_take(&visit->sum,
			    visit->times++ ? (struct pidx_weight){ 0 } : counter->clock);
	}
	counter->stack.count = spelling.count;
	weight_add(&counter->clock, weight);
	return NULL;
}

struct pidx_error *children_add(struct report *report)
{
	SCOPED(counting_deinit)
	struct counting counting = { .report = report,
				     .stacks.splits_base = report->plan.compares };
	struct row_sum *total;
	struct place *context;

	vec_each(sum, &report->sums) {
		struct row_key key = sum->key;

		key.function = key.file = key.line = 0;
		TRY(dict_get(&counting.contexts, &key, &context));
		sum->shown = (uint32_t)(context - counting.contexts.at) + 1;
	}
	TRY(stacks_gather(&counting.stacks, report));
	TRY(number_places(&counting));
	/* A comparison has no room for self weights beside its two totals. */
	if (report->plan.compares) {
		TRY(tables_keep_selected(report));
		vec_each(sum, &report->sums)
			sum->weight = sum->other = (struct pidx_weight){ 0 };
	}
	TRY(stacks_visit(&counting.stacks, report, true, count_stack, &counting));
	for (struct counter *counter = counting.workers;
	     counter < counting.workers + report->plan.query.jobs; counter++) {
		TRY(flush(&counting, counter, &report->sums));
		vec_each(part, &counter->totals) {
			TRY(dict_get(&report->sums, &part->key, &total));
			weight_add(&total->weight, part->weight);
			weight_add(&total->other, part->other);
		}
	}
	return NULL;
}
