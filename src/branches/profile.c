#include "branches/profile.h"

#include "branches/rows.h"
#include "branches/target.h"
#include "query/notes.h"

/* Each reader has its own way with the odd entries of a recording, and must get the same counts. */
struct rules {
	bool strays_are_outside;
	bool skips_outside; /* entries without an end inside, and empty ones */
	bool skips_kernel;
	bool keeps_exits; /* branches that leave the binary */
	bool marks_entries;
	unsigned reach; /* for trace_runs_straight */
};

static const struct rules of_llvm = { .strays_are_outside = true,
				      .skips_outside = true,
				      .reach = BRANCH_DIRECT_REACH };
/* BOLT checks each run against the control flow itself. */
static const struct rules of_bolt = {
	.skips_kernel = true, .keeps_exits = true, .marks_entries = true, .reach = BRANCH_COLUMNS
};

struct edge_sum {
	struct edge_key {
		uint64_t from, to, is_entry;
	} key;
	uint64_t count, mispredicted;
};

typedef DICT(struct edge_sum) edge_sums;

struct maker {
	struct pidx_index *index;
	const struct rules *rules;
	struct tracer tracer;
	struct target target;
	edge_sums jumps, runs;
};

static void maker_deinit(struct maker *maker)
{
	tracer_deinit(&maker->tracer);
	target_deinit(&maker->target);
	dict_deinit(&maker->jumps);
	dict_deinit(&maker->runs);
}

/* Events without branches are deselected, so that none of them is taken as the first. */
static struct pidx_error *keep_events(const struct maker *maker, bool *selected, row_sums *sums,
				      vec_bool *filtered)
{
	const struct pidx_index *index = maker->index;
	SCOPED(vec_deinit) vec_bool has_branches = { 0 };
	size_t kept = 0;

	TRY(vec_resize(&has_branches, index_count(index, ARRAY_EVENTS)));
	TRY(vec_resize(filtered, has_branches.count));
	for (size_t i = 0; i < index->part_count; i++) {
		const struct branch_store *store = maker->tracer.parts.at[i].store;

		for (size_t own = 0; own < index_count(store->index, ARRAY_EVENTS); own++) {
			size_t event = index->is_joined ? index->parts[i].events[own] : own;

			has_branches.at[event] |=
				column_at(&store->summary[OF_EVENT_BRANCHES], own) != 0;
			filtered->at[event] |=
				column_at(&store->summary[OF_EVENT_IS_FILTERED], own) != 0;
		}
	}
	for (size_t event = 0; event < has_branches.count; event++)
		selected[event] &= has_branches.at[event];
	vec_each(sum, sums)
		if (selected[sum->key.event])
			sums->at[kept++] = *sum;
	sums->count = kept;
	return kept ? NULL : error_no_match("no selected sample has branch records");
}

static unsigned role_of(const struct maker *maker, size_t part, uint32_t branch)
{
	const struct rules *rules = maker->rules;
	const struct branch_store *store = maker->tracer.parts.at[part].store;
	const bool *inside =
		maker->target.binaries.at + maker->index->parts[part].firsts[ARRAY_BINARIES];
	uint64_t strays = rules->strays_are_outside ? branch_at(store, BRANCH_FLAGS, branch) : 0;
	unsigned role = 0;

	if (branch && rules->skips_kernel && !maker->target.in_kernel &&
	    branch_touches_kernel(store, branch))
		return ROLE_SKIPPED;
	if (branch && inside[branch_frame(store, BRANCH_FROM_FRAME, branch)->binary] &&
	    !(strays & BRANCH_FROM_IS_STRAY))
		role |= ROLE_FROM_INSIDE;
	if (branch && inside[branch_frame(store, BRANCH_TO_FRAME, branch)->binary] &&
	    !(strays & BRANCH_TO_IS_STRAY))
		role |= ROLE_TO_INSIDE;
	return !role && rules->skips_outside ? ROLE_SKIPPED : role;
}

static struct pidx_error *add_to(edge_sums *sums, struct edge_key key, const struct trace *trace)
{
	struct edge_sum *sum;

	TRY(dict_get(sums, &key, &sum));
	sum->count += trace->count;
	sum->mispredicted += trace->mispredicted;
	return NULL;
}

static struct pidx_error *add_trace(struct maker *maker, const struct trace *trace)
{
	const struct traced_part *part = &maker->tracer.parts.at[trace->key.part];
	const struct index_frame *from = branch_frame(part->store, BRANCH_FROM_FRAME,
						      trace->key.branch),
				 *to = branch_frame(part->store, BRANCH_TO_FRAME,
						    trace->key.branch);
	unsigned role = part->roles.at[trace->key.branch];
	bool is_entry = !(role & ROLE_FROM_INSIDE) ||
			from->address - from->within != to->address - to->within;

	if (role & ROLE_TO_INSIDE || maker->rules->keeps_exits)
		TRY(add_to(&maker->jumps,
			   (struct edge_key){
				   .from = role & ROLE_FROM_INSIDE ? from->address : PIDX_OUTSIDE,
				   .to = role & ROLE_TO_INSIDE ? to->address : PIDX_OUTSIDE },
			   trace));
	if (!trace_runs_straight(part->store, trace, maker->rules->reach))
		return NULL;
	return add_to(
		&maker->runs,
		(struct edge_key){
			to->address,
			branch_frame(part->store, BRANCH_FROM_FRAME, trace->key.next)->address,
			is_entry && maker->rules->marks_entries },
		trace);
}

static int compare_edges(const void *first, const void *second)
{
	const struct edge_key *a = first, *b = second;

	/* PIDX_OUTSIDE comes first. */
	if (a->from != b->from)
		return COMPARE(a->from + 1, b->from + 1);
	return a->to != b->to ? COMPARE(a->to + 1, b->to + 1) : COMPARE(a->is_entry, b->is_entry);
}

static struct pidx_error *publish(struct maker *maker, struct arena *arena,
				  const struct pidx_code_profile **out)
{
	struct pidx_code_profile *profile;
	struct pidx_jump *jumps;
	struct pidx_run *runs;

	vec_sort(&maker->jumps, compare_edges);
	vec_sort(&maker->runs, compare_edges);
	TRY(arena_new(arena, &profile, 1));
	TRY(arena_new(arena, &jumps, maker->jumps.count));
	TRY(arena_new(arena, &runs, maker->runs.count));
	*profile = (struct pidx_code_profile){ maker->target.text_address, jumps, runs,
					       maker->jumps.count, maker->runs.count };
	vec_each(sum, &maker->jumps)
		*jumps++ = (struct pidx_jump){ sum->key.from, sum->key.to, sum->count,
					       sum->mispredicted };
	vec_each(sum, &maker->runs)
		*runs++ = (struct pidx_run){ sum->key.from, sum->key.to, sum->count,
					     sum->key.is_entry };
	*out = profile;
	return NULL;
}

static struct pidx_error *open_parts(struct maker *maker)
{
	TRY(tracer_open(&maker->tracer, maker->index));
	for (size_t i = 0; i < maker->index->part_count; i++) {
		const struct pidx_index *part = maker->index->parts[i].index;

		TRY(branches_demand(part));
		if (!maker->tracer.parts.at[i].store)
			return error_new("%s: a profile needs " BRANCHES_NEED, part->path);
	}
	return NULL;
}

struct pidx_error *code_profile_make(struct tables *tables, struct selection *selection,
				     struct text *notes, const struct pidx_code_profile **out)
{
	SCOPED(maker_deinit)
	struct maker maker = { .index = index_stored(tables->index),
			       .rules = tables->plan->query.view == PIDX_VIEW_BOLT_PROFILE
						? &of_bolt
						: &of_llvm };
	SCOPED(vec_deinit) vec_bool filtered = { 0 };
	bool is_filtered = false;

	TRY(open_parts(&maker));
	TRY(target_find(&maker.target, maker.index, &maker.tracer, tables->plan->profiled));
	TRY(keep_events(&maker, selection->events.at, tables->sums, &filtered));
	TRY(tables_make_single(tables, selection->events.at, notes));
	for (size_t part = 0; part < maker.tracer.parts.count; part++)
		for (uint32_t branch = 0; branch < maker.tracer.parts.at[part].roles.count;
		     branch++)
			maker.tracer.parts.at[part].roles.at[branch] =
				(uint8_t)role_of(&maker, part, branch);
	TRY(tracer_count(&maker.tracer, selection));
	vec_each(trace, &maker.tracer.traces) {
		is_filtered |= filtered.at[trace->key.event];
		TRY(add_trace(&maker, trace));
	}
	if (!maker.jumps.count)
		return error_no_match("no selected sample has a branch in %s", maker.target.name);
	if (is_filtered)
		TRY(notes_add(
			notes,
			"only some kinds of branches were recorded, so the counts of the code between them are wrong; record with -b or -j any"));
	return publish(&maker, tables->arena, out);
}
