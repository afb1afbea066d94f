#include "query/table/grouping.h"

enum {
	FEWEST_RECENT = 1 << 8,
	MOST_RECENT = 1 << 15,
	SAMPLES_PER_RECENT = 64
};

/* The first item that has these values. */
struct representative {
	struct {
		uint32_t values[4];
	} key;
	uint32_t number;
};

typedef DICT(struct representative) representatives;

void grouping_deinit(struct grouping *grouping)
{
	if (grouping->workers)
		grouping_forget(grouping);
	free(grouping->workers);
	if (grouping->tuples)
		tuples_deinit(grouping->tuples);
	free(grouping->tuples);
	vec_deinit(&grouping->thread_stands_for);
	vec_deinit(&grouping->function_stands_for);
	thread_groups_deinit(&grouping->threads);
	codes_deinit(&grouping->codes);
	cutoffs_deinit(&grouping->cut);
	vec_deinit(&grouping->cut_functions);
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
	TRY(vec_reserve(&grouping->thread_stands_for, index_count(index, ARRAY_THREADS)));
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
	return thread_groups_make(index, &grouping->thread_stands_for, &grouping->threads);
}

/* The binaries of one name. Between recordings only the name counts, since two are seldom made in
 * one folder. */
struct namesake_binaries {
	uint32_t key, first_plus_one; /* of the last part that has one */
	bool differ;		      /* within some part */
};

typedef DICT(struct namesake_binaries) binary_names;

static struct pidx_error *find_namesakes(const struct pidx_index *index, binary_names *names)
{
	const struct index_binary *binaries = index->tables.binaries;
	struct namesake_binaries *name;

	for (uint32_t i = 0; i < index_count(index, ARRAY_BINARIES); i++) {
		if (binaries[i].flags & BINARY_HAS_NO_FILE)
			continue;
		TRY(dict_get(names, &binaries[i].name, &name));
		if (name->first_plus_one <=
		    index_part_of(index, ARRAY_BINARIES, i)->firsts[ARRAY_BINARIES])
			name->first_plus_one = i + 1;
		const struct index_binary *first = &binaries[name->first_plus_one - 1];

		name->differ |= first->path != binaries[i].path &&
				(!first->build_id || first->build_id != binaries[i].build_id);
	}
	return NULL;
}

static struct pidx_error *group_by_binary(struct grouping *grouping)
{
	const struct pidx_index *index = grouping->selection->index;
	SCOPED(dict_deinit) representatives seen = { 0 };
	SCOPED(dict_deinit) binary_names names = { 0 };
	struct representative wanted = { 0 };

	TRY(find_namesakes(index, &names));
	for (uint32_t i = 0; i < index_count(index, ARRAY_FUNCTIONS); i++) {
		const struct index_function *function = &index->tables.functions[i];

		if (!i || function->binary != function[-1].binary) {
			const struct index_binary *binary =
				&index->tables.binaries[function->binary];
			const struct namesake_binaries *name = dict_find(&names, &binary->name);

			wanted.key.values[0] = binary->name;
			wanted.key.values[1] = name && name->differ ? binary->path : 0;
		}
		TRY(represent(&seen, wanted, &grouping->function_stands_for));
	}
	return NULL;
}

static struct pidx_error *group_functions(struct grouping *grouping, bool by_symbol)
{
	struct pidx_index *index = grouping->selection->index;

	TRY(index_load(index, INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES)));
	if (!by_symbol)
		return group_by_binary(grouping);
	for (uint32_t i = 0; i < index_count(index, ARRAY_FUNCTIONS); i++)
		TRY(vec_push(&grouping->function_stands_for, index->tables.functions[i].same_as));
	return NULL;
}

static struct pidx_error *group_frames(struct grouping *grouping)
{
	struct pidx_index *index = grouping->selection->index;
	uint64_t rows;

	TRY(index_load(index, INDEX_NEEDS(FRAMES)));
	if (!grouping_needs_codes(grouping))
		return NULL;
	TRY(selection_count(grouping->selection, grouping_needs_each_sample(grouping), &rows));
	return codes_make(index, grouping_coding(grouping), rows, &grouping->codes);
}

struct pidx_error *grouping_init(struct grouping *grouping, const struct selection *selection,
				 const struct keys *keys)
{
	const bool *has = selection->plan->has_key;
	const struct view *view = selection->plan->view;

	grouping->selection = selection;
	grouping->workers = calloc(PARALLEL_MAX, sizeof(*grouping->workers));
	grouping->keys = keys;
	grouping->tuples = keys->in_tuple ? calloc(1, sizeof(*grouping->tuples)) : NULL;
	if (!grouping->workers || (keys->in_tuple && !grouping->tuples))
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
	if ((has[PIDX_KEY_DSO] || has[PIDX_KEY_SYMBOL]) && !view->of_neighbours)
		TRY(group_functions(grouping, has[PIDX_KEY_SYMBOL]));
	if (grouping_needs_frames(grouping) &&
	    (plan_marks_rows(selection->plan) || !grouping_reads_totals(grouping)))
		TRY(group_frames(grouping));
	return grouping->by_address ? index_load(selection->index, INDEX_NEEDS(MAPPINGS)) : NULL;
}

struct pidx_error *grouping_values(const struct grouping *grouping, uint64_t tuple,
				   struct arena *arena, const struct pidx_value **out)
{
	const vec_field *keys = &grouping->keys->fields;
	size_t slot = grouping->keys->in_tuple;
	struct pidx_value *values;

	TRY(arena_new(arena, &values, slot));
	for (size_t i = keys->count; i--;) {
		if (keys->at[i].kind->of_row)
			continue;
		struct tuple_end end = tuples_end(grouping->tuples, (uint32_t)tuple);

		TRY(field_cell(&keys->at[i], end.has, end.value, &values[--slot]));
		tuple = end.rest;
	}
	*out = values;
	return NULL;
}

struct pidx_error *grouping_scan_shown(const struct grouping *grouping, const row_sums *sums,
				       bool each_sample, selection_visitor *visit, void *context)
{
	const struct selection *selection = grouping->selection;
	const vec_u32 *groups = &grouping->threads.of_thread;
	SCOPED(vec_deinit) vec_bool is_shown = { 0 };
	size_t count = 0;

	if (!sums || !plan_goes_by_thread(selection->plan))
		return selection_scan(selection, each_sample, visit, context);
	TRY(vec_resize(&is_shown, grouping->threads.firsts.count));
	vec_each(sum, sums) {
		bool *shown = &is_shown.at[groups->at[sum->key.thread]];

		count += sum->shown && !*shown;
		*shown |= sum->shown != 0;
	}
	if (count > is_shown.count / 2)
		return selection_scan(selection, each_sample, visit, context);
	SCOPED(vec_deinit) vec_bool threads = { 0 };
	struct selection narrowed = *selection;

	TRY(vec_resize(&threads, groups->count));
	for (size_t i = 0; i < threads.count; i++)
		threads.at[i] = is_shown.at[groups->at[i]] &&
				(!selection->threads.count || selection->threads.at[i]);
	narrowed.threads = threads;
	return selection_scan(&narrowed, each_sample, visit, context);
}
