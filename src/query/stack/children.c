/* The total of each row: a stack counts once for each row that one of its steps belongs to. */
#include "query/stack/children.h"

#include "query/stack/subtree_totals.h"

/*
 * A clock runs on by the weight of each stack. A code key is charged the time between coming onto
 * the stack and leaving it, so only the steps in which a stack differs from the last one cost
 * anything.
 */
struct counter {
	_Alignas(64) row_sums totals;
	struct visit {
		struct pidx_weight sum; /* for the group in hand */
		uint32_t times;		/* that it is on the stack */
		bool touched;
	} * visits; /* by code key */
	struct pidx_weight clock;
	vec_u32 stack, touched;
	uint32_t group;
};

struct counting {
	const struct step_rows *rows;
	struct counter workers[PARALLEL_MAX];
};

static void counting_deinit(struct counting *counting)
{
	for (struct counter *counter = counting->workers;
	     counter < counting->workers + PARALLEL_MAX; counter++) {
		dict_deinit(&counter->totals);
		free(counter->visits);
		vec_deinit(&counter->stack);
		vec_deinit(&counter->touched);
	}
}

/* Without a branch, which recursion would make hard to predict. */
static inline struct pidx_weight weight_if(bool holds, struct pidx_weight weight)
{
	return (struct pidx_weight){ .samples = weight.samples & -(uint64_t)holds,
				     .period = weight.period & -(uint64_t)holds };
}

static inline void pop_steps(struct counter *counter, size_t kept)
{
	const struct pidx_weight clock = counter->clock;
	const uint32_t *stack = counter->stack.at;
	struct visit *visits = counter->visits;
	size_t depth = counter->stack.count;

	counter->stack.count = depth < kept ? depth : kept;
	while (depth > kept) {
		struct visit *visit = &visits[stack[--depth]];

		weight_add(&visit->sum, weight_if(!--visit->times, clock));
	}
}

static struct row_sum total_of(const struct step_rows *rows, uint32_t group, uint32_t code_key,
			       struct pidx_weight weight)
{
	bool splits = rows->stacks.splits_base;
	struct row_sum total = { .key = step_rows_key(rows, group >> splits, code_key) };

	*(splits && group & 1 ? &total.base : &total.weight) = weight;
	return total;
}

/* The total of a code key in the group in hand, which the counter then forgets. */
static struct row_sum take_total(const struct step_rows *rows, struct counter *counter,
				 uint32_t code_key)
{
	struct row_sum total =
		total_of(rows, counter->group, code_key, counter->visits[code_key].sum);

	counter->visits[code_key] = (struct visit){ 0 };
	return total;
}

static struct pidx_error *end_group(const struct step_rows *rows, struct counter *counter)
{
	struct row_sum *sum;

	pop_steps(counter, 0);
	vec_each(code_key, &counter->touched) {
		struct row_sum total = take_total(rows, counter, *code_key);

		TRY(dict_get(&counter->totals, &total.key, &sum));
		weight_add(&sum->weight, total.weight);
		weight_add(&sum->base, total.base);
	}
	counter->touched.count = 0;
	return NULL;
}

static struct pidx_error *count_stack(void *context, unsigned worker, uint32_t group,
				      struct pidx_weight weight, struct spelling spelling)
{
	struct counting *counting = context;
	const struct step_rows *rows = counting->rows;
	struct counter *counter = &counting->workers[worker];

	if (!counter->visits &&
	    !(counter->visits = calloc(rows->code_keys.count, sizeof(*counter->visits))))
		return error_no_memory();
	if (group != counter->group)
		TRY(end_group(rows, counter));
	counter->group = group;
	pop_steps(counter, spelling.kept);
	TRY(vec_reserve(&counter->stack, spelling.count));
	const struct pidx_weight clock = counter->clock;
	const uint32_t *code_keys = rows->code_key_of_label.at;
	struct visit *visits = counter->visits;
	uint32_t *stack = counter->stack.at;

	for (size_t i = counter->stack.count; i < spelling.count; i++) {
		struct visit *visit = &visits[stack[i] = code_keys[spelling.steps[i].label]];

		if (__builtin_expect(!visit->touched, 0)) {
			TRY(vec_push(&counter->touched, stack[i]));
			visit->touched = true;
		}
		weight_take(&visit->sum, weight_if(!visit->times++, clock));
	}
	counter->stack.count = spelling.count;
	weight_add(&counter->clock, weight);
	return NULL;
}

static struct pidx_error *add_total(struct tables *tables, const struct row_sum *part)
{
	struct row_sum *sum;

	TRY(dict_get(tables->sums, &part->key, &sum));
	if (tables->plan->compares) {
		weight_add(&sum->weight, part->weight);
		weight_add(&sum->base, part->base);
		return NULL;
	}
	if (tables->totals.count < tables->sums->count)
		TRY(vec_push(&tables->totals, (struct pidx_weight){ 0 }));
	weight_add(&tables->totals.at[sum - tables->sums->at], part->weight);
	return NULL;
}

/* Counts the dense bins as trees, and visits the stacks of the others. */
static struct pidx_error *count_bins(struct step_rows *rows, struct counting *counting,
				     struct tables *tables)
{
	SCOPED(subtree_totals_deinit) struct subtree_totals dense = { 0 };
	size_t keys = rows->code_keys.count;

	TRY(subtree_totals_make(rows, &dense));
	for (size_t i = 0; i < dense.weights.count; i++) {
		if (!dense.weights.at[i].samples)
			continue;
		struct row_sum total = total_of(rows, (uint32_t)(i / keys), (uint32_t)(i % keys),
						dense.weights.at[i]);

		TRY(add_total(tables, &total));
	}
	rows->stacks.skipped_bins = dense.bins.at;
	struct pidx_error *error = stacks_visit(&rows->stacks, true, count_stack, counting);

	rows->stacks.skipped_bins = NULL;
	return error;
}

struct pidx_error *children_count(struct step_rows *rows, struct tables *tables)
{
	SCOPED(counting_deinit) struct counting counting = { .rows = rows };

	/* A comparison has no room for self weights beside its two totals. */
	if (tables->plan->compares) {
		TRY(tables_keep_selected(tables));
		vec_each(sum, tables->sums)
			sum->weight = sum->base = (struct pidx_weight){ 0 };
	} else {
		TRY(vec_resize(&tables->totals, tables->sums->count));
	}
	TRY(count_bins(rows, &counting, tables));
	for (struct counter *counter = counting.workers;
	     counter < counting.workers + tables->plan->jobs.count; counter++) {
		pop_steps(counter, 0);
		vec_each(code_key, &counter->touched) {
			struct row_sum total = take_total(rows, counter, *code_key);

			TRY(add_total(tables, &total));
		}
		vec_each(part, &counter->totals)
			TRY(add_total(tables, part));
	}
	return NULL;
}

/* Without a key of code, each stack counts for its own row alone. */
static struct pidx_error *take_known_totals(struct tables *tables)
{
	vec_each(sum, tables->sums) {
		TRY(vec_push(&tables->totals,
			     tables->grouping->has_totals ? sum->base : sum->weight));
		sum->base = (struct pidx_weight){ 0 };
	}
	return NULL;
}

struct pidx_error *children_add(struct tables *tables, struct legend *legend)
{
	SCOPED(step_rows_deinit)
	struct step_rows rows = { .stacks.splits_base = tables->plan->compares };

	if (tables->grouping->has_totals || !grouping_needs_codes(tables->grouping))
		return tables->plan->compares ? NULL : take_known_totals(tables);
	TRY(step_rows_init(&rows, tables, legend));
	return children_count(&rows, tables);
}
