/* The total of each row: every stack counts once for each place that it passes through. */
#include "query/stacks.h"

/* What the sort keys say of a step. */
struct place {
	struct row_key key;
};

struct counter {
	_Alignas(64) row_sums totals;
	VEC(struct pidx_weight) sums; /* by place, for the thread and event in hand */
	vec_u32 last_stack, touched;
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
		vec_deinit(&counter->sums);
		vec_deinit(&counter->last_stack);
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

static struct pidx_error *flush(const struct counting *counting, struct counter *counter,
				row_sums *into)
{
	vec_each(number, &counter->touched) {
		struct row_key key = counting->contexts.at[counter->context].key,
			       place = counting->places.at[*number].key;
		struct row_sum *total;

		key.function = place.function;
		key.file = place.file;
		key.line = place.line;
		TRY(dict_get(into, &key, &total));
		weight_add(&total->other, counter->sums.at[*number]);
		counter->sums.at[*number] = (struct pidx_weight){ 0 };
	}
	counter->touched.count = 0;
	return NULL;
}

static struct pidx_error *count_stack(void *context, unsigned worker, size_t number,
				      struct spelling spelling)
{
	struct counting *counting = context;
	struct counter *counter = &counting->workers[worker];
	const struct stack_sum *stack = &counting->stacks.sums.at[number];

	if (!counter->sums.count) {
		TRY(vec_resize(&counter->sums, counting->places.count));
		TRY(vec_resize(&counter->last_stack, counting->places.count));
	}
	if (stack->key.row != counter->context)
		TRY(flush(counting, counter, &counter->totals));
	counter->context = stack->key.row;
	for (size_t i = 0; i < spelling.count; i++) {
		uint32_t place = counting->place_of_label.at[spelling.steps[i].label];

		if (counter->last_stack.at[place] == number + 1)
			continue;
		counter->last_stack.at[place] = (uint32_t)number + 1;
		if (!counter->sums.at[place].samples)
			TRY(vec_push(&counter->touched, place));
		weight_add(&counter->sums.at[place], stack->weight);
	}
	return NULL;
}

struct pidx_error *children_add(struct report *report)
{
	SCOPED(counting_deinit) struct counting counting = { .report = report };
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
	TRY(stacks_visit(&counting.stacks, report, count_stack, &counting));
	for (struct counter *counter = counting.workers;
	     counter < counting.workers + report->plan.query.jobs; counter++) {
		TRY(flush(&counting, counter, &report->sums));
		vec_each(part, &counter->totals) {
			TRY(dict_get(&report->sums, &part->key, &total));
			weight_add(&total->other, part->other);
		}
	}
	return NULL;
}
