#include "query/grouping.h"

enum {
	RECENT_BITS = 13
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

static bool totals_suffice(const struct grouping *grouping)
{
	return !grouping->selection->filters_samples && !grouping->thread_stands_for.count &&
	       !grouping_needs_each_sample(grouping) && !grouping_needs_sources(grouping);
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

/* Sets the leaf of each picked row, if the keys need them. Apart from the sums, the loads overlap.
 */
static struct pidx_error *find_leaves(const struct grouping *grouping, const struct picked *picked,
				      uint32_t *leaves)
{
	struct pidx_index *index = grouping->selection->index;
	size_t count = grouping_needs_frames(grouping) ? picked->count : 0;

	for (size_t i = 0; i < count; i++)
		TRY(index_stack(index, block_at(&picked->block, COLUMN_STACK, picked->rows[i]),
				STACK_LEAF, &leaves[i]));
	return NULL;
}

static inline __attribute__((always_inline)) struct row_key
key_of(const struct grouping *grouping, const struct block *block, size_t row, const uint32_t *leaf)
{
	const struct pidx_index *index = grouping->selection->index;
	struct row_key key = { .event = (uint32_t)block_at(block, COLUMN_EVENT, row) };

	if (grouping->thread_stands_for.count)
		key.thread = grouping->thread_stands_for.at[block_at(block, COLUMN_THREAD, row)];
	if (grouping->by_cpu)
		key.cpu = (uint32_t)block_at(block, COLUMN_CPU, row);
	if (grouping->time_quantum)
		key.time = block_at(block, COLUMN_TIME, row) / grouping->time_quantum *
			   grouping->time_quantum;
	if (grouping_needs_frames(grouping))
		set_place(grouping, index->tables.frames[*leaf].function,
			  index->tables.frames[*leaf].source, &key);
	if (grouping->by_address)
		key.address = frame_address(index, block_at(block, COLUMN_MAPPING, row), *leaf);
	return key;
}

/* Most rows go to a sum that was used a moment ago, and a cheap hash finds that. */
static inline uint32_t *recent_slot(uint32_t *recent, struct row_key key)
{
	uint64_t mixed = key.function + key.line * 0x10001ULL + key.thread * 0x3c6ef372fe95ULL +
			 (key.event + ((uint64_t)key.cpu << 8)) * 0x1b873593ULL + key.address +
			 key.time;

	return &recent[mixed * 0x9e3779b97f4a7c15 >> (64 - RECENT_BITS)];
}

static inline bool has_key(const struct row_sum *sum, struct row_key key)
{
	return !((sum->key.address ^ key.address) | (sum->key.time ^ key.time) |
		 (sum->key.event ^ key.event) | (sum->key.thread ^ key.thread) |
		 (sum->key.cpu ^ key.cpu) | (sum->key.function ^ key.function) |
		 (sum->key.file ^ key.file) | (sum->key.line ^ key.line));
}

static __attribute__((noinline)) const struct row_sum *look_up(const row_sums *sums,
							       struct row_key key)
{
	return dict_find(sums, &key);
}

struct pidx_error *grouping_find(const struct grouping *grouping, const row_sums *sums,
				 const struct picked *picked, uint32_t *shown)
{
	uint32_t recent[1 << RECENT_BITS] = { 0 }, *leaves = shown;

	for (size_t i = 0; sums->count == 1 && i < picked->count; i++)
		shown[i] = sums->at->shown;
	if (sums->count == 1)
		return NULL;
	TRY(find_leaves(grouping, picked, leaves));
	for (size_t i = 0; i < picked->count; i++) {
		struct row_key key = key_of(grouping, &picked->block, picked->rows[i], &leaves[i]);
		uint32_t *slot = recent_slot(recent, key);
		const struct row_sum *sum = &sums->at[*slot];

		if (!has_key(sum, key) && (sum = look_up(sums, key)))
			*slot = (uint32_t)(sum - sums->at);
		shown[i] = sum ? sum->shown : 0;
	}
	return NULL;
}

struct pidx_error *grouping_init(struct grouping *grouping, const struct selection *selection)
{
	const bool *has = selection->plan->has_key;
	enum pidx_view view = selection->plan->query.view;

	grouping->selection = selection;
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

static __attribute__((noinline)) struct pidx_error *number_sum(row_sums *sums, struct row_key key,
							       uint32_t *number)
{
	struct row_sum *sum;

	TRY(dict_get(sums, &key, &sum));
	*number = (uint32_t)(sum - sums->at);
	return NULL;
}

static struct pidx_error *sum_block(void *context, unsigned worker, const struct picked *picked)
{
	struct summing *summing = context;
	const struct grouping *grouping = summing->grouping;
	row_sums *sums = &summing->workers[worker].sums;
	uint32_t recent[1 << RECENT_BITS] = { 0 }, leaves[BLOCK_ROWS];

	TRY(find_leaves(grouping, picked, leaves));
	for (size_t i = 0; i < picked->count; i++) {
		struct row_key key = key_of(grouping, &picked->block, picked->rows[i], &leaves[i]);
		uint32_t *slot = recent_slot(recent, key);

		if (!sums->count || !has_key(&sums->at[*slot], key))
			TRY(number_sum(sums, key, slot));
		weight_add(picked->part->is_base ? &sums->at[*slot].other : &sums->at[*slot].weight,
			   row_weight(&picked->block, picked->rows[i]));
	}
	return NULL;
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
