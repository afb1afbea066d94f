#include "query/table/set_totals.h"

#include "query/table/sifted.h"

enum {
	FEWEST_GROUPS = 256,
	AHEAD = 8 /* samples, whose stacks' codes lie all over memory */
};

/* Of the stacks of one chunk: the distinct codes of each, that of its leaf first. */
struct code_lists {
	vec_u32 starts; /* and then the end */
	vec_u32 codes;
};

struct own_sample {
	struct pidx_weight weight;
	uint32_t stack;
};

struct totalling {
	const struct grouping *grouping;
	struct codes codes;
	VEC(struct code_lists) chunks;
	struct totaller {
		_Alignas(64) VEC(struct own_sample) samples; /* of the set */
		vec_keyed order, spare; /* of those, by the thread's group and then the event */
		VEC(struct pidx_weight) selves,
			totals; /* by code, for the group and event in hand */
		vec_u32 met, frames;
		vec_u32 last_stack; /* by code: the last that has listed it, plus one */
		struct sifted sifted;
	} workers[PARALLEL_MAX];
};

static void totalling_deinit(struct totalling *totalling)
{
	codes_deinit(&totalling->codes);
	vec_each(lists, &totalling->chunks) {
		vec_deinit(&lists->starts);
		vec_deinit(&lists->codes);
	}
	vec_deinit(&totalling->chunks);
	for (struct totaller *own = totalling->workers; own < totalling->workers + PARALLEL_MAX;
	     own++) {
		vec_deinit(&own->samples);
		vec_deinit(&own->order);
		vec_deinit(&own->spare);
		vec_deinit(&own->selves);
		vec_deinit(&own->totals);
		vec_deinit(&own->met);
		vec_deinit(&own->frames);
		vec_deinit(&own->last_stack);
		sifted_deinit(&own->sifted);
	}
}

/* Each stored frame must be one step, and all other keys must follow from the thread. */
bool set_totals_apply(const struct grouping *grouping)
{
	const struct selection *selection = grouping->selection;
	const struct pidx_query *query = &selection->plan->query;

	return query->view == PIDX_VIEW_TABLE && query->inlining != PIDX_INLINE_EVERYWHERE &&
	       !query->merge && !query->max_stack && !selection->index->underlying &&
	       grouping_needs_codes(grouping) && !grouping_needs_each_sample(grouping) &&
	       !grouping->tuples && grouping->threads.firsts.count >= FEWEST_GROUPS &&
	       selection->rows >= selection->index->summary.stack_count;
}

static struct pidx_error *list_chunk(void *context, unsigned worker, size_t chunk)
{
	struct totalling *totalling = context;
	struct pidx_index *index = totalling->grouping->selection->index;
	struct totaller *own = &totalling->workers[worker];
	struct code_lists *lists = &totalling->chunks.at[chunk];
	const uint32_t first = (uint32_t)chunk << CHUNK_BITS;
	const struct column *columns;

	TRY(plan_may_go_on(totalling->grouping->selection->plan));
	TRY(vec_resize(&own->last_stack, totalling->codes.list.count));
	TRY(index_chunk_of(index, CHUNK_OF_STACKS, first, &columns));
	for (uint32_t row = 0; row < columns[STACK_PATH].count; row++) {
		TRY(vec_push(&lists->starts, (uint32_t)lists->codes.count));
		TRY(index_path_frames(index, (uint32_t)column_at(&columns[STACK_PATH], row), 0,
				      &own->frames));
		for (size_t depth = own->frames.count; depth--;) {
			uint32_t code = totalling->codes.of_frame.at[own->frames.at[depth]];

			if (own->last_stack.at[code] != first + row + 1)
				TRY(vec_push(&lists->codes, code));
			own->last_stack.at[code] = first + row + 1;
		}
	}
	return vec_push(&lists->starts, (uint32_t)lists->codes.count);
}

static struct pidx_error *begin_set(void *context, unsigned worker, size_t set)
{
	struct totalling *totalling = context;
	struct totaller *own = &totalling->workers[worker];
	size_t codes = totalling->codes.list.count;

	(void)set;
	own->samples.count = own->order.count = 0;
	TRY(vec_resize(&own->selves, codes));
	TRY(vec_resize(&own->totals, codes));
	return sifted_begin(&own->sifted, totalling->grouping);
}

static struct pidx_error *keep_samples(void *context, unsigned worker, const struct picked *picked)
{
	struct totalling *totalling = context;
	struct totaller *own = &totalling->workers[worker];
	const struct block *block = &picked->block;

	for (const uint16_t *row = picked->rows; row < picked->rows + picked->count; row++) {
		uint64_t group = totalling->grouping->threads.of_thread
					 .at[block_at(block, COLUMN_THREAD, *row)];

		TRY(vec_push(&own->order,
			     (struct keyed){ group << 32 | block_at(block, COLUMN_EVENT, *row),
					     own->samples.count }));
		TRY(vec_push(&own->samples,
			     (struct own_sample){ row_weight(block, *row),
						  (uint32_t)block_at(block, COLUMN_STACK, *row) }));
	}
	return NULL;
}

static inline const uint32_t *start_of(const struct totalling *totalling, uint32_t stack)
{
	return &totalling->chunks.at[stack >> CHUNK_BITS].starts.at[stack % CHUNK_ROWS];
}

static inline const uint32_t *codes_of(const struct totalling *totalling, uint32_t stack,
				       size_t *count)
{
	const uint32_t *start = start_of(totalling, stack);

	*count = start[1] - start[0];
	return totalling->chunks.at[stack >> CHUNK_BITS].codes.at + start[0];
}

/* `met` has room for all of its codes. */
static void add_sample(const struct totalling *totalling, struct totaller *own,
		       struct own_sample sample)
{
	size_t count, met = own->met.count;
	const uint32_t *codes = codes_of(totalling, sample.stack, &count);
	struct pidx_weight *totals = own->totals.at;

	weight_add(&own->selves.at[codes[0]], sample.weight);
	for (size_t i = 0; i < count; i++) {
		if (!totals[codes[i]].samples)
			own->met.at[met++] = codes[i];
		weight_add(&totals[codes[i]], sample.weight);
	}
	own->met.count = met;
}

static struct pidx_error *offer_rows(const struct totalling *totalling, struct totaller *own,
				     uint64_t group_and_event)
{
	const struct grouping *grouping = totalling->grouping;
	struct row_key key = { .event = (uint32_t)group_and_event,
			       .thread = grouping->threads.firsts.at[group_and_event >> 32] };
	bool admitted;

	vec_each(code, &own->met) {
		struct pidx_weight *self = &own->selves.at[*code], *total = &own->totals.at[*code];

		row_key_set_code(&key, totalling->codes.list.at[*code]);
		TRY(sifted_offer(&own->sifted, grouping->selection->plan, key.event, key.function,
				 *total, *self, &admitted));
		if (admitted)
			TRY(vec_push(&own->sifted.admitted,
				     (struct row_sum){ key, .weight = *self, .base = *total }));
		*self = *total = (struct pidx_weight){ 0 };
	}
	own->met.count = 0;
	return NULL;
}

static struct pidx_error *end_set(void *context, unsigned worker, size_t set)
{
	struct totalling *totalling = context;
	struct totaller *own = &totalling->workers[worker];
	size_t unused;

	(void)set;
	TRY(sort_keyed(&own->order, &own->spare));
	const struct keyed *order = own->order.at;
	const struct own_sample *samples = own->samples.at;

	for (size_t i = 0, count = own->order.count; i < count; i++) {
		if (count - i > 2 * (size_t)AHEAD) {
			__builtin_prefetch(start_of(
				totalling, samples[order[i + 2 * (size_t)AHEAD].value].stack));
			__builtin_prefetch(codes_of(
				totalling, samples[order[i + AHEAD].value].stack, &unused));
		}
		TRY(vec_reserve(&own->met, totalling->codes.list.count));
		add_sample(totalling, own, samples[order[i].value]);
		if (i + 1 == count || order[i + 1].key != order[i].key)
			TRY(offer_rows(totalling, own, order[i].key));
	}
	return NULL;
}

struct pidx_error *set_totals_sum(struct grouping *grouping, const struct thread_sets *sets,
				  row_sums *out)
{
	static const struct set_visitor visitor = { begin_set, end_set, keep_samples };
	const struct selection *selection = grouping->selection;
	SCOPED(totalling_deinit) struct totalling totalling = { .grouping = grouping };

	TRY(codes_make(selection->index, grouping_coding(grouping), 0, &totalling.codes));
	TRY(vec_resize(&totalling.chunks, chunks_for(selection->index->summary.stack_count)));
	TRY(parallel_for(selection->plan->jobs, totalling.chunks.count, list_chunk, &totalling));
	TRY(selection_scan_sets(selection, &sets->rows, &visitor, &totalling));
	for (size_t i = 0; i < selection->plan->jobs.count; i++)
		TRY(sifted_hand_in(&totalling.workers[i].sifted, grouping, out));
	grouping->has_totals = true;
	return NULL;
}
