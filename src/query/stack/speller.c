#include "query/stack/speller.h"

#include "query/stack/hiding.h"

void speller_deinit(struct speller *speller)
{
	vec_deinit(&speller->held);
	vec_deinit(&speller->fresh);
	vec_deinit(&speller->frames);
	vec_deinit(&speller->steps);
	vec_deinit(&speller->depth_of_identity);
}

/*
 * Lists the paths that are not held yet, leaf first, and drops the frames that the stack lacks.
 * Numbers fall towards the root on both stacks, so they meet as in a merge.
 */
static inline struct pidx_error *climb(struct speller *speller, struct pidx_index *index,
				       uint32_t number)
{
	struct fresh_path next = { .held.number = number };
	struct held_path *held = speller->held.at;
	size_t count = speller->held.count;

	for (speller->fresh.count = 0;;
	     next.held = (struct held_path){ next.path.parent, next.path.shared }) {
		while (count && held[count - 1].number > next.held.number)
			count--;
		bool meets = count && held[count - 1].number == next.held.number;

		if (meets && next.held.end <= held[count - 1].end &&
		    next.held.end > (count > 1 ? held[count - 2].end : 0)) {
			speller->frames.count = held[count - 1].end = next.held.end;
			break;
		}
		TRY(index_path(index, next.held.number, &next.path));
		next.held.end = next.held.end ? next.held.end : next.path.length;
		if (next.held.end <= next.path.shared || next.held.end > next.path.length)
			return index_damaged(index, "the stacks are not a tree");
		TRY(vec_push(&speller->fresh, next));
		if (meets || !next.path.shared) {
			speller->frames.count = meets ? held[count - 1].end : 0;
			count = meets ? count - 1 : 0;
			break;
		}
	}
	speller->held.count = count;
	return NULL;
}

/* Sets the frames, and how many of them the last stack had too. */
static inline struct pidx_error *walk(struct speller *speller, struct pidx_index *index,
				      uint32_t number, size_t *shared)
{
	size_t before = speller->frames.count;

	TRY(climb(speller, index, number));
	size_t depth = *shared = speller->frames.count;

	if (depth < before) {
		speller->steps.count = speller->frames.at[depth].steps_before;
		speller->aside_count = speller->frames.at[depth].aside_before;
	}
	while (speller->fresh.count) {
		const struct fresh_path *fresh = &speller->fresh.at[--speller->fresh.count];

		TRY(vec_push(&speller->held, fresh->held));
		TRY(vec_reserve(&speller->frames, fresh->held.end - depth));
		for (; depth < fresh->held.end; depth++)
			speller->frames.at[depth].frame = path_frame(&fresh->path, depth);
		speller->frames.count = depth;
	}
	return NULL;
}

/* Where the step goes: after the last, or in place of an earlier one that it repeats. Those
 * before `first` are another thread's. */
static inline size_t depth_after_merging(struct speller *speller, enum pidx_merge merge,
					 size_t first, struct step step)
{
	const struct step *steps = speller->steps.at;
	size_t count = speller->steps.count;

	if (merge == PIDX_MERGE_DIRECT)
		return count - (count > first && steps[count - 1].identity == step.identity);
	/* The table is never cleared: an entry counts only if the steps bear it out. */
	uint32_t *depth = &speller->depth_of_identity.at[step.identity];
	if (*depth < first || *depth >= count || steps[*depth].identity != step.identity)
		*depth = (uint32_t)count;
	return *depth;
}

/* A merged frame has the innermost line, but is inlined only if the outermost call was. */
static inline bool may_replace(const struct legend *legend, struct step outer, struct step inner)
{
	const struct index_function *functions = legend->index->tables.functions;

	return outer.label != inner.label &&
	       functions[legend_site(legend, outer.label).function].inlined ==
		       functions[legend_site(legend, inner.label).function].inlined;
}

static void add_unmapped(struct speller *speller, const struct legend *legend, struct step step,
			 uint32_t frame, bool numbered)
{
	uint32_t flags = legend->index->tables.frames[frame].flags;
	size_t count = speller->steps.count;

	if (flags & FRAME_ASIDE && flags & FRAME_REPEAT && count)
		step.label = speller->steps.at[count - 1].label;
	else if (flags & FRAME_ASIDE && numbered)
		step.label = legend->first_address_label + speller->aside_count++;
	count -= legend->plan->query.merge && flags & FRAME_REPEAT && count;
	speller->steps.at[count] = step;
	speller->steps.count = count + 1;
}

static inline bool stops_merging(const struct legend *legend, uint32_t frame)
{
	return legend->plan->query.merge && legend->index->tables.frames[frame].flags & FRAME_JOINT;
}

struct pidx_error *speller_spell(struct speller *speller, const struct labels *labels,
				 uint32_t path, struct spelling *out)
{
	const struct legend *legend = labels->legend;
	const struct pidx_query *query = &legend->plan->query;
	size_t depth, joint = 0;

	TRY(walk(speller, legend->index, path, &depth));
	/* Merging changes earlier steps. */
	if (query->merge)
		speller->steps.count = depth = speller->aside_count = 0;
	size_t kept = speller->steps.count, before = speller->last_skipped;
	if (query->merge == PIDX_MERGE_INDIRECT && !speller->depth_of_identity.count)
		TRY(vec_resize(&speller->depth_of_identity, legend->first_address_label));
	for (struct spelled_frame *node = speller->frames.at + depth; depth < speller->frames.count;
	     depth++, node++) {
		const struct step *step = &labels->steps.at[labels->first_step.at[node->frame]];
		const struct step *end = &labels->steps.at[labels->first_step.at[node->frame + 1]];

		node->steps_before = (uint32_t)speller->steps.count;
		node->aside_before = speller->aside_count;
		if (step == end)
			continue;
		TRY(vec_reserve(&speller->steps, (size_t)(end - step) + 1));
		if (step->identity == NO_IDENTITY) {
			add_unmapped(speller, legend, *step, node->frame, labels->numbers_aside);
			continue;
		}
		if (stops_merging(legend, node->frame))
			joint = speller->steps.count;
		for (; step < end; step++) {
			size_t at = query->merge ? depth_after_merging(speller, query->merge, joint,
								       *step)
						 : speller->steps.count;

			if (at == speller->steps.count ||
			    may_replace(legend, speller->steps.at[at], *step))
				speller->steps.at[at] = *step;
			speller->steps.count = at + 1;
		}
	}
	size_t skipped = query->max_stack && query->max_stack < speller->steps.count
				 ? speller->steps.count - query->max_stack
				 : 0;

	*out = (struct spelling){ speller->steps.at + skipped, speller->steps.count - skipped,
				  skipped == before && kept > skipped ? kept - skipped : 0 };
	speller->last_skipped = skipped;
	if (!out->count && legend->index->underlying)
		*out = (struct spelling){
			&labels->steps.at[labels->first_step.at[hiding_empty_leaf(legend->index)]],
			1, 0
		};
	return NULL;
}
