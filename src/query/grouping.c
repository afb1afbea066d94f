#include "query/grouping.h"

enum {
	FEWEST_RECENT = 1 << 8,
	MOST_RECENT = 1 << 15,
	SAMPLES_PER_RECENT = 64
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
};

struct grouper {
	struct leaves leaves;
	struct recent_sum recent[];
};

/* The first item that has these values. */
struct representative {
	struct {
		uint32_t values[4];
	} key;
	uint32_t number;
};

typedef DICT(struct representative) representatives;

struct summing {
	const struct grouping *grouping;
	struct {
		_Alignas(64) row_sums sums;
	} workers[PARALLEL_MAX];
};

void grouping_deinit(struct grouping *grouping)
{
	for (size_t i = 0; grouping->workers && i < PARALLEL_MAX; i++)
		free(grouping->workers[i]);
	free(grouping->workers);
	vec_deinit(&grouping->thread_stands_for);
	vec_deinit(&grouping->function_stands_for);
}

static struct pidx_error *represent(representatives *seen, struct representative wanted,
				    vec_u32 *out)
{
	struct representative *found;
	size_t known = seen->count;

	TRY(dict_get(seen, &wanted.key, &found));
	if (seen->count > known)
		found->number = (uint32_t)out->count;
	return vec_push(out, found->number);
}

static struct pidx_error *group_threads(struct grouping *grouping, const bool *has)
{
	struct pidx_index *index = grouping->selection->index;
	SCOPED(dict_deinit) representatives seen = { 0 };
	SCOPED(strings_deinit) struct strings hosts = { 0 };

	TRY(index_load(index, INDEX_NEEDS(THREADS)));
	for (size_t i = 0; i < index_count(index, ARRAY_THREADS); i++) {
		const struct index_thread *thread = &index->tables.threads[i];
		struct representative wanted = {
			.key.values = { has[PIDX_KEY_COMM] ? thread->comm : 0,
					has[PIDX_KEY_PID] ? (uint32_t)thread->pid : 0,
					has[PIDX_KEY_TID] ? (uint32_t)thread->tid : 0 }
		};

		if (has[PIDX_KEY_HOST])
			TRY(strings_add(
				&hosts,
				index_part_host(index_part_of(index, ARRAY_THREADS, (uint32_t)i)),
				&wanted.key.values[3]));
		TRY(represent(&seen, wanted, &grouping->thread_stands_for));
	}
	return NULL;
}

static struct pidx_error *group_functions(struct grouping *grouping, bool by_symbol)
{
	struct pidx_index *index = grouping->selection->index;
	SCOPED(dict_deinit) representatives seen = { 0 };

	TRY(index_load(index, INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES)));
	for (uint32_t i = 0; i < index_count(index, ARRAY_FUNCTIONS); i++) {
		struct representative wanted = {
			.key.values = { index->tables.binaries[index->tables.functions[i].binary]
						.name }
		};

		TRY(by_symbol ? vec_push(&grouping->function_stands_for,
					 index->tables.functions[i].same_as)
			      : represent(&seen, wanted, &grouping->function_stands_for));
	}
	return NULL;
}

static bool grouping_needs_sources(const struct grouping *grouping)
{
	return grouping->by_file || grouping->by_inlined;
}

static bool grouping_needs_frames(const struct grouping *grouping)
{
	return grouping->function_stands_for.count || grouping->by_address || grouping->by_file;
}

static bool grouping_has_keys(const struct grouping *grouping)
{
	return grouping_needs_frames(grouping) || grouping_needs_each_sample(grouping) ||
	       grouping->thread_stands_for.count;
}

/* It goes by no more than the function and the thread. */
static bool is_simple(const struct grouping *grouping)
{
	return !grouping_needs_each_sample(grouping) && !grouping_needs_sources(grouping);
}

static bool totals_suffice(const struct grouping *grouping)
{
	return !grouping->selection->filters_samples && grouping->selection->one_in == 1 &&
	       !grouping->thread_stands_for.count && is_simple(grouping);
}

static inline void set_place(const struct grouping *grouping, uint32_t function, uint32_t source,
			     struct row_key *key)
{
	const struct index_tables *tables = &grouping->selection->index->tables;

	if (grouping_needs_sources(grouping) && source) {
		function = grouping->by_inlined ? tables->sources[source].function : function;
		key->file = grouping->by_file ? tables->sources[source].file : 0;
		key->line = grouping->by_line ? tables->sources[source].line : 0;
	}
	if (grouping->function_stands_for.count)
		key->function = grouping->function_stands_for.at[function];
}

void grouping_place(const struct grouping *grouping, uint32_t function, uint32_t source,
		    struct row_key *key)
{
	set_place(grouping, function, source, key);
}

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
	return NULL;
}

/* Most groupings are simple, and their loops are compiled apart. */
#define FOR_EACH_KIND static inline __attribute__((always_inline))

FOR_EACH_KIND struct row_key key_of(const struct grouping *grouping, const struct picked *picked,
				    const struct leaves *leaves, size_t i, bool simple)
{
	const struct pidx_index *index = grouping->selection->index;
	const struct block *block = &picked->block;
	size_t row = picked->rows[i];
	struct row_key key = { .event = (uint32_t)block_at(block, COLUMN_EVENT, row) };

	if (grouping->thread_stands_for.count)
		key.thread = grouping->thread_stands_for.at[block_at(block, COLUMN_THREAD, row)];
	if (simple ? grouping->function_stands_for.count : grouping_needs_frames(grouping))
		set_place(grouping, leaves->functions[i],
			  !simple && grouping_needs_sources(grouping)
				  ? index->tables.frames[leaves->frames[i]].source
				  : 0,
			  &key);
	if (simple)
		return key;
	if (grouping->by_cpu)
		key.cpu = (uint32_t)block_at(block, COLUMN_CPU, row);
	if (grouping->time_quantum)
		key.time = block_at(block, COLUMN_TIME, row) / grouping->time_quantum *
			   grouping->time_quantum;
	if (grouping->by_address)
		key.address = frame_address(index, block_at(block, COLUMN_MAPPING, row),
					    leaves->frames[i]);
	return key;
}

static struct pidx_error *prepare(const struct grouping *grouping, unsigned worker,
				  const struct picked *picked, struct grouper **out)
{
	struct grouper **own = &grouping->workers[worker];

	if (!*own)
		*own = table_alloc(1, sizeof(**own) +
					      grouping->recent_count * sizeof(struct recent_sum));
	*out = *own;
	return *own ? find_leaves(grouping, picked, &(*own)->leaves) : error_no_memory();
}

/* Functions alone get neighbouring slots, so that none meet; and so do threads alone. */
static inline size_t slot_of(const struct grouping *grouping, struct row_key key)
{
	uint64_t rest = key.line + (key.event + ((uint64_t)key.cpu << 8)) * 0x1b873593ULL +
			key.address + key.time;
	size_t stride = grouping_needs_frames(grouping) ? 0x9e37 : 1;

	return (key.function + key.thread * stride + (size_t)(rest * 0x9e3779b97f4a7c15 >> 40)) &
	       (grouping->recent_count - 1);
}

FOR_EACH_KIND bool holds_key(const struct recent_sum *recent, struct row_key key, bool simple)
{
	const struct row_key *held = &recent->key;

	return held->function == key.function && held->thread == key.thread &&
	       held->event == key.event &&
	       (simple ||
		(held->line == key.line && held->address == key.address && held->time == key.time &&
		 held->cpu == key.cpu && held->file == key.file));
}

FOR_EACH_KIND void find_rows(const struct grouping *grouping, const row_sums *sums,
			     struct recent_sum *recent, const struct picked *picked,
			     const struct leaves *leaves, uint32_t *restrict shown, bool simple)
{
	for (size_t i = 0; i < picked->count; i++) {
		struct row_key key = key_of(grouping, picked, leaves, i, simple);
		struct recent_sum *slot = &recent[slot_of(grouping, key)];

		if (!slot->knows_shown || !holds_key(slot, key, simple)) {
			slot->key = key;
			const struct row_sum *sum = dict_find(sums, &slot->key);

			slot->shown = sum ? sum->shown : 0;
			slot->knows_shown = true;
		}
		shown[i] = slot->shown;
	}
}

struct pidx_error *grouping_find(const struct grouping *grouping, const row_sums *sums,
				 unsigned worker, const struct picked *picked, uint32_t *shown)
{
	struct grouper *own;

	TRY(prepare(grouping, worker, picked, &own));
	if (is_simple(grouping))
		find_rows(grouping, sums, own->recent, picked, &own->leaves, shown, true);
	else
		find_rows(grouping, sums, own->recent, picked, &own->leaves, shown, false);
	return NULL;
}

struct pidx_error *grouping_init(struct grouping *grouping, const struct selection *selection)
{
	const bool *has = selection->plan->has_key;
	enum pidx_view view = selection->plan->query.view;

	grouping->selection = selection;
	grouping->workers = calloc(PARALLEL_MAX, sizeof(*grouping->workers));
	if (!grouping->workers)
		return error_no_memory();
	for (grouping->recent_count = FEWEST_RECENT;
	     grouping->recent_count < MOST_RECENT &&
	     grouping->recent_count < selection->rows / SAMPLES_PER_RECENT;)
		grouping->recent_count *= 2;
	grouping->by_cpu = has[PIDX_KEY_CPU];
	grouping->by_address = has[PIDX_KEY_ADDR];
	grouping->time_quantum = has[PIDX_KEY_TIME] ? selection->plan->time_quantum : 0;
	grouping->by_line = has[PIDX_KEY_SRCLINE];
	grouping->by_file = has[PIDX_KEY_SRCLINE] || has[PIDX_KEY_SRCFILE];
	grouping->by_inlined =
		has[PIDX_KEY_SYMBOL] && selection->plan->query.inlining == PIDX_INLINE_EVERYWHERE;
	if (grouping_needs_sources(grouping))
		TRY(index_load(selection->index, INDEX_NEEDS(SOURCES)));
	if (has[PIDX_KEY_COMM] || has[PIDX_KEY_PID] || has[PIDX_KEY_TID] || has[PIDX_KEY_HOST])
		TRY(group_threads(grouping, has));
	/* The rows of callers and callees come from the stacks. */
	if ((has[PIDX_KEY_DSO] || has[PIDX_KEY_SYMBOL]) && view != PIDX_VIEW_CALLERS &&
	    view != PIDX_VIEW_CALLEES)
		TRY(group_functions(grouping, has[PIDX_KEY_SYMBOL]));
	if (grouping_needs_frames(grouping) &&
	    (view != PIDX_VIEW_TABLE || !totals_suffice(grouping)))
		TRY(index_load(selection->index, INDEX_NEEDS(FRAMES)));
	return grouping->by_address ? index_load(selection->index, INDEX_NEEDS(MAPPINGS)) : NULL;
}

static inline struct pidx_error *add(row_sums *sums, struct row_key key, struct pidx_weight weight,
				     bool in_base)
{
	struct row_sum *sum;

	TRY(dict_get(sums, &key, &sum));
	weight_add(in_base ? &sum->other : &sum->weight, weight);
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

static struct pidx_error *move_to_sums(struct recent_sum *slot, row_sums *sums)
{
	if (!slot->weight.samples)
		return NULL;
	TRY(add(sums, slot->key, slot->weight, slot->in_base));
	slot->weight = (struct pidx_weight){ 0 };
	return NULL;
}

FOR_EACH_KIND struct pidx_error *sum_rows(const struct grouping *grouping, row_sums *sums,
					  struct recent_sum *recent, const struct picked *picked,
					  const struct leaves *leaves, bool simple)
{
	bool in_base = picked->part->is_base;

	for (size_t i = 0; i < picked->count; i++) {
		struct row_key key = key_of(grouping, picked, leaves, i, simple);
		struct recent_sum *slot = &recent[slot_of(grouping, key)];

		if (!holds_key(slot, key, simple) || slot->in_base != in_base) {
			TRY(move_to_sums(slot, sums));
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
	const struct block *block = &picked->block;
	row_sums *sums = &summing->workers[worker].sums;
	struct pidx_weight total = { 0 };
	struct grouper *own;

	if (picked->count && !grouping_has_keys(grouping) && !block->columns[COLUMN_EVENT].width) {
		for (size_t i = 0; i < picked->count; i++)
			weight_add(&total, row_weight(block, picked->rows[i]));
		return add(sums,
			   (struct row_key){ .event = (uint32_t)block_at(block, COLUMN_EVENT, 0) },
			   total, picked->part->is_base);
	}
	TRY(prepare(grouping, worker, picked, &own));
	return is_simple(grouping)
		       ? sum_rows(grouping, sums, own->recent, picked, &own->leaves, true)
		       : sum_rows(grouping, sums, own->recent, picked, &own->leaves, false);
}

static void summing_deinit(struct summing *summing)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		dict_deinit(&summing->workers[i].sums);
}

struct pidx_error *grouping_sum(const struct grouping *grouping, row_sums *out)
{
	const struct selection *selection = grouping->selection;
	SCOPED(summing_deinit) struct summing summing = { .grouping = grouping };

	if (totals_suffice(grouping))
		return sum_function_totals(grouping, out);
	TRY(selection_scan(selection, grouping_needs_each_sample(grouping), sum_block, &summing));
	for (size_t i = 0; i < selection->plan->query.jobs; i++)
		for (size_t slot = 0; grouping->workers[i] && slot < grouping->recent_count; slot++)
			TRY(move_to_sums(&grouping->workers[i]->recent[slot],
					 &summing.workers[0].sums));
	*out = summing.workers[0].sums;
	summing.workers[0].sums = (row_sums){ 0 };
	for (size_t i = 1; i < selection->plan->query.jobs; i++)
		vec_each(sum, &summing.workers[i].sums) {
			TRY(add(out, sum->key, sum->weight, false));
			if (sum->other.samples)
				TRY(add(out, sum->key, sum->other, true));
		}
	return NULL;
}
