#include "branches/traces.h"

enum {
	RECENT_SLOTS = 1 << 17,
	SLOTS_OF_BRANCH = 4 /* a cache line. Branches that ran together have numbers close by */
};

/* Most traces recur, and are counted here without a probe. */
struct recent_trace {
	uint32_t branch, next;
	uint32_t count, mispredicted;
};

struct counter {
	struct recent_trace recent[RECENT_SLOTS];
	uint32_t part, event; /* of the recent ones */
	traces traces;
};

struct counting {
	const struct tracer *tracer;
	const struct pidx_index *index;
	struct counter *counters[PARALLEL_MAX];
};

struct pidx_error *tracer_open(struct tracer *tracer, const struct pidx_index *index)
{
	TRY(vec_resize(&tracer->parts, index->part_count));
	for (size_t i = 0; i < index->part_count; i++) {
		struct traced_part *part = &tracer->parts.at[i];

		if (!index->parts[i].index->origin)
			TRY(branch_store_open(index->parts[i].index, &part->store));
		if (!part->store)
			continue;
		TRY(index_load(part->store->index, INDEX_NEEDS(BINARIES)));
		TRY(vec_resize(&part->roles, part->store->list[BRANCH_FROM].count));
	}
	return NULL;
}

void tracer_deinit(struct tracer *tracer)
{
	vec_each(part, &tracer->parts) {
		branch_store_close(&part->store);
		vec_deinit(&part->roles);
	}
	vec_deinit(&tracer->parts);
	dict_deinit(&tracer->traces);
}

static struct pidx_error *add_trace(traces *all, struct trace more)
{
	struct trace *trace;

	TRY(dict_get(all, &more.key, &trace));
	trace->count += more.count;
	trace->mispredicted += more.mispredicted;
	return NULL;
}

static struct pidx_error *move_out(struct counter *counter, struct recent_trace *recent)
{
	struct trace trace = { { counter->part, counter->event, recent->branch, recent->next },
			       recent->count,
			       recent->mispredicted };

	*recent = (struct recent_trace){ 0 };
	return trace.count ? add_trace(&counter->traces, trace) : NULL;
}

static struct pidx_error *move_all_out(struct counter *counter)
{
	for (size_t i = 0; i < COUNT_OF(counter->recent); i++)
		if (counter->recent[i].count)
			TRY(move_out(counter, &counter->recent[i]));
	return NULL;
}

static struct pidx_error *count_stack(struct counter *counter, const struct traced_part *part,
				      struct column path, struct column outcomes)
{
	const uint8_t *roles = part->roles.at;
	uint32_t newer = 0;

	for (size_t place = 0; place < path.count; place++) {
		uint32_t branch = (uint32_t)column_at(&path, place);

		if (branch >= part->roles.count)
			return branch_store_damaged(part->store);
		unsigned role = roles[branch];
		uint32_t next = role & ROLE_TO_INSIDE ? newer : 0;

		if (role == ROLE_SKIPPED)
			continue;
		newer = role & ROLE_FROM_INSIDE ? branch : 0;
		if (!role)
			continue;
		struct recent_trace *recent =
			&counter->recent[(branch * SLOTS_OF_BRANCH +
					  (next * 0x9e3779b1U >> 16) % SLOTS_OF_BRANCH) %
					 RECENT_SLOTS];

		if (recent->branch != branch || recent->next != next ||
		    recent->count == UINT32_MAX) {
			TRY(move_out(counter, recent));
			*recent = (struct recent_trace){ .branch = branch, .next = next };
		}
		recent->count++;
		recent->mispredicted += sequence_at(&outcomes, place) & OUTCOME_MISPREDICTED;
	}
	return NULL;
}

static struct pidx_error *count_event(struct counter *counter, const struct traced_part *part,
				      const struct branch_block *block, const struct picked *picked,
				      bool *is_done)
{
	struct column path, outcomes;

	for (size_t i = 0; i < picked->count; i++) {
		size_t row = picked->rows[i];

		if (block_at(&picked->block, COLUMN_EVENT, row) != counter->event)
			continue;
		is_done[i] = true;
		TRY(branch_store_sequence(part->store, block, SEQUENCE_PATH, row, &path));
		TRY(branch_store_sequence(part->store, block, SEQUENCE_OUTCOMES, row, &outcomes));
		TRY(count_stack(counter, part, path, outcomes));
	}
	return NULL;
}

static struct pidx_error *count_block(void *context, unsigned worker, const struct picked *picked)
{
	struct counting *counting = context;
	struct counter **counter = &counting->counters[worker];
	uint32_t part_number = (uint32_t)(picked->part - counting->index->parts);
	const struct traced_part *part = &counting->tracer->parts.at[part_number];
	uint32_t number = picked->number - picked->part->firsts[ARRAY_BLOCKS];
	const struct branch_block *block;
	bool is_done[BLOCK_ROWS] = { 0 };

	if (!part->store || !branch_store_depth(part->store, number))
		return NULL;
	if (!*counter && !(*counter = table_alloc(1, sizeof(**counter))))
		return error_no_memory();
	TRY(branch_store_block(part->store, number, &block));
	for (size_t i = 0; i < picked->count; i++) {
		uint32_t event = (uint32_t)block_at(&picked->block, COLUMN_EVENT, picked->rows[i]);

		if (is_done[i])
			continue;
		if ((*counter)->part != part_number || (*counter)->event != event)
			TRY(move_all_out(*counter));
		(*counter)->part = part_number;
		(*counter)->event = event;
		TRY(count_event(*counter, part, block, picked, is_done));
	}
	branch_store_release_paths(part->store, block);
	return NULL;
}

static void counting_deinit(struct counting *counting)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		if (counting->counters[i])
			dict_deinit(&counting->counters[i]->traces);
		free(counting->counters[i]);
	}
}

struct pidx_error *tracer_count(struct tracer *tracer, const struct selection *selection)
{
	SCOPED(counting_deinit)
	struct counting counting = { .tracer = tracer, .index = selection->index };

	TRY(selection_scan(selection, true, count_block, &counting));
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		struct counter *counter = counting.counters[i];

		if (!counter)
			continue;
		TRY(move_all_out(counter));
		if (!tracer->traces.count) {
			dict_deinit(&tracer->traces);
			tracer->traces = counter->traces;
			counter->traces = (traces){ 0 };
		}
		vec_each(trace, &counter->traces)
			TRY(add_trace(&tracer->traces, *trace));
	}
	return NULL;
}

static bool is_kernels(const struct branch_store *store, uint64_t address,
		       const struct index_frame *frame)
{
	/* Without the right to see it, the kernel has no mapping. */
	return address >> 63 ||
	       store->index->tables.binaries[frame->binary].flags & BINARY_IN_KERNEL;
}

bool branch_touches_kernel(const struct branch_store *store, uint32_t branch)
{
	return is_kernels(store, branch_at(store, BRANCH_FROM, branch),
			  branch_frame(store, BRANCH_FROM_FRAME, branch)) ||
	       is_kernels(store, branch_at(store, BRANCH_TO, branch),
			  branch_frame(store, BRANCH_TO_FRAME, branch));
}

bool trace_runs_straight(const struct branch_store *store, const struct trace *trace,
			 unsigned reach)
{
	const struct index_frame *first = branch_frame(store, BRANCH_TO_FRAME, trace->key.branch),
				 *last = branch_frame(store, BRANCH_FROM_FRAME, trace->key.next);
	uint64_t length = last->address - first->address,
		 limit = reach < BRANCH_COLUMNS ? branch_at(store, reach, trace->key.branch) : 0;

	return trace->key.next && first->binary == last->binary &&
	       first->address <= last->address &&
	       branch_at(store, BRANCH_FROM, trace->key.next) -
			       branch_at(store, BRANCH_TO, trace->key.branch) ==
		       length &&
	       (!limit || length < limit);
}
