#include "query/stack/stubs.h"

/*
 * It lies before its strand. Its sums are in the order of their paths, and the tag of each is how
 * many frames it shares with the one before.
 */
struct stub {
	_Alignas(struct strand) const uint64_t *sums;
	uint32_t count;
	uint32_t first_path; /* of the bin */
	uint32_t depth;	     /* of its first frame */
	bool in_base, has_head;
	bool lacks_label; /* of its first frame, which is looked up when a walker comes */
};

void stubs_deinit(struct stubs *stubs)
{
	wide_sums_deinit(&stubs->wide);
	for (struct stub_worker *own = stubs->workers; own < stubs->workers + PARALLEL_MAX; own++) {
		sorted_bin_deinit(&own->sorted);
		vec_deinit(&own->frames);
		vec_deinit(&own->offsets);
	}
}

static struct pidx_error *add_stub(struct stubs *stubs, unsigned worker, struct stub stub,
				   uint32_t label, struct pidx_weight weight, struct strand **out)
{
	struct stub *kept = arena_alloc(&stubs->strands->workers[worker].arena, 1,
					sizeof(stub) + sizeof(**out) + sizeof(label));

	if (!kept)
		return error_no_memory();
	*kept = stub;
	*out = (struct strand *)(kept + 1);
	(*out)->total = weight_in_tree(stubs->stacks->labels.legend->plan, stub.in_base, weight);
	(*out)->is_stub = true;
	(*out)->count = label != NO_HEAD;
	(*out)->labels[0] = label;
	return NULL;
}

/* The frames that two paths share are those of the topmost ancestor of the later one that follows
 * the earlier one. */
static inline uint32_t shared_frames(const struct column *parents, const struct column *shares,
				     uint32_t first_path, uint32_t earlier, uint32_t row)
{
	for (;;) {
		uint64_t shared = column_at(shares, row), parent = column_at(parents, row);

		if (!shared || parent <= first_path + earlier)
			return (uint32_t)shared;
		row = (uint32_t)parent - first_path;
	}
}

static struct pidx_error *add_root(struct stubs *stubs, unsigned worker, struct stub stub,
				   uint32_t group, struct pidx_weight weight)
{
	uint32_t head = head_of_group(&stubs->stacks->labels, group);
	struct strand *strand;

	stub.has_head = head != NO_HEAD;
	TRY(add_stub(stubs, worker, stub, head, weight, &strand));
	return vec_push(&stubs->strands->workers[worker].list.walkers,
			walker_of_fork(strand, stub.has_head ? 0 : group));
}

static struct pidx_error *order_bin(void *context, unsigned worker, size_t bin)
{
	struct stubs *stubs = context;
	const struct stacks *stacks = stubs->stacks;
	const struct legend *legend = stacks->labels.legend;
	struct sorted_bin *sorted = &stubs->workers[worker].sorted;
	uint32_t first_path = (uint32_t)bin << CHUNK_BITS;
	uint64_t *word = stacks->bins.at[bin].sums.at;
	const struct column *columns;
	struct stack_sum sum;

	TRY(plan_may_go_on(legend->plan));
	TRY(bins_sort(&stacks->bins, bin, true, sorted));
	if (!sorted_bin_next(&stacks->bins, sorted, &sum))
		return NULL;
	TRY(index_chunk_of(legend->index, CHUNK_OF_PATHS, first_path, &columns));
	const struct column parents = columns[PATH_PARENT], shares = columns[PATH_SHARED];

	for (bool has_more = true; has_more;) {
		struct stub stub = {
			word, .first_path = first_path,
			.in_base = index_part_of_stack(legend->index, first_path)->is_base
		};
		struct pidx_weight weight = { 0 };
		uint32_t group = sum.tag, earlier = sum.row;

		for (; has_more && sum.tag == group;
		     has_more = sorted_bin_next(&stacks->bins, sorted, &sum)) {
			sum.tag = shared_frames(&parents, &shares, first_path, earlier, sum.row);
			earlier = sum.row;
			weight_add(&weight, sum.weight);
			TRY(sum_pack(&stubs->wide, worker, sum, word++));
		}
		stub.count = (uint32_t)(word - stub.sums);
		TRY(add_root(stubs, worker, stub, group, weight));
	}
	return NULL;
}

struct pidx_error *stubs_make(struct stubs *stubs)
{
	return parallel_for(stacks_jobs(stubs->stacks), stubs->stacks->bins.count, order_bin,
			    stubs);
}

static struct pidx_error *first_label(const struct labels *labels, uint32_t number, uint32_t depth,
				      uint32_t *out)
{
	struct pidx_index *index = labels->legend->index;
	struct index_path path = { .parent = number };

	do
		TRY(index_path(index, path.parent, &path));
	while (path.shared > depth);
	if (depth >= path.length)
		return index_damaged(index, "the stacks are not a tree");
	*out = labels->steps.at[labels->first_step.at[path_frame(&path, depth)]].label;
	return NULL;
}

/* The strand of a stub's first stack. Sets where the labels of each frame begin, and their end. */
static struct pidx_error *spell_first(struct stubs *stubs, unsigned worker, const struct stub *stub,
				      const struct strand *brief, struct strand **out)
{
	const struct labels *labels = &stubs->stacks->labels;
	const uint32_t *first_step = labels->first_step.at;
	struct stub_worker *own = &stubs->workers[worker];
	uint32_t count = stub->has_head;

	TRY(index_path_frames(labels->legend->index, stub->first_path + sum_row(*stub->sums),
			      stub->depth, &own->frames));
	own->offsets.count = 0;
	TRY(vec_reserve(&own->offsets, own->frames.count + 1));
	vec_each(frame, &own->frames) {
		own->offsets.at[own->offsets.count++] = count;
		count += first_step[*frame + 1] - first_step[*frame];
	}
	own->offsets.at[own->offsets.count++] = count;
	*out = arena_alloc(&stubs->strands->workers[worker].arena, 1,
			   sizeof(**out) + count * sizeof(uint32_t));
	if (!*out)
		return error_no_memory();
	(*out)->shared = brief->shared;
	(*out)->count = count;
	uint32_t *label = (*out)->labels;

	if (stub->has_head)
		*label++ = brief->labels[0];
	vec_each(frame, &own->frames)
		for (uint32_t step = first_step[*frame]; step < first_step[*frame + 1]; step++)
			*label++ = labels->steps.at[step].label;
	return NULL;
}

struct pidx_error *stubs_open(struct stubs *stubs, unsigned worker, struct walker *walker)
{
	struct strand *brief = walker->strand;
	struct stub *stub = (struct stub *)brief - 1;
	const struct labels *labels = &stubs->stacks->labels;
	const vec_u32 *offsets = &stubs->workers[worker].offsets;
	struct strand *strand, *fork;

	if (stub->lacks_label) {
		stub->lacks_label = false;
		brief->count = 1;
		return first_label(labels, stub->first_path + sum_row(*stub->sums), stub->depth,
				   brief->labels);
	}
	TRY(spell_first(stubs, worker, stub, brief, &strand));
	/* A fork has the stacks up to the next one that shares no more than it does. */
	for (const uint64_t *word = stub->sums + 1, *end = stub->sums + stub->count; word < end;) {
		struct stack_sum first = sum_unpack(&stubs->wide, *word), next;
		struct stub part = {
			word, 0, stub->first_path, first.tag, stub->in_base, .lacks_label = true
		};

		while (++word < end && (next = sum_unpack(&stubs->wide, *word)).tag > first.tag)
			weight_add(&first.weight, next.weight);
		part.count = (uint32_t)(word - part.sums);
		if (first.tag - stub->depth >= offsets->count)
			return index_damaged(labels->legend->index, "the stacks are not a tree");
		TRY(add_stub(stubs, worker, part, NO_HEAD, first.weight, &fork));
		fork->shared = strand->shared + offsets->at[first.tag - stub->depth];
		fork->next_fork = strand->fork;
		strand->fork = fork;
	}
	walker->strand = strand;
	walker->next = strand->labels + brief->count;
	return NULL;
}
