#include "query/stack/speller.h"

#include "query/stack/hiding.h"

void speller_deinit(struct speller *speller)
{
	vec_deinit(&speller->undo);
	vec_deinit(&speller->fresh);
	vec_deinit(&speller->frames);
	vec_deinit(&speller->steps);
	vec_deinit(&speller->depth_of_identity);
}

/* Lists the paths whose frames are not all held, leaf first, and sets how many frames stay. */
static inline struct pidx_error *climb(struct speller *speller, struct pidx_index *index,
				       uint32_t number, size_t *kept)
{
	const struct spelled_frame *held = speller->frames.at;
	size_t count = speller->frames.count;

	speller->fresh.count = 0;
	for (uint32_t end = 0;;) {
		TRY(vec_reserve(&speller->fresh, 1));
		struct fresh_path *next = &speller->fresh.at[speller->fresh.count++];

		TRY(index_path(index, number, &next->path));
		uint32_t shared = next->path.shared;

		next->number = number;
		next->end = end ? end : next->path.length;
		if (next->end <= shared || next->end > next->path.length)
			return index_damaged(index, "the stacks are not a tree");
		for (*kept = shared;
		     *kept < count && *kept < next->end && held[*kept].owner == number;)
			++*kept;
		if (*kept > shared || !shared ||
		    (shared <= count && held[shared - 1].owner == next->path.parent))
			return NULL;
		number = next->path.parent;
		end = shared;
	}
}

static inline void drop_frames(struct speller *speller, const struct labels *labels, size_t kept)
{
	speller->unchanged = speller->steps.count;
	if (kept == speller->frames.count)
		return;
	const struct spelled_frame *first = &speller->frames.at[kept];

	speller->frames.count = kept;
	speller->steps.count = first->steps_before;
	if (first->steps_before < speller->unchanged)
		speller->unchanged = first->steps_before;
	if (labels->numbers_aside)
		speller->aside_count = first->aside_before;
	if (!labels->merge)
		return;
	speller->joint = first->joint_before;
	while (speller->undo.count > first->undo_before) {
		const struct merge_undo *undo = &speller->undo.at[--speller->undo.count];

		speller->steps.at[undo->at] = undo->step;
		if (undo->identity != NO_IDENTITY)
			speller->depth_of_identity.at[undo->identity] = undo->depth;
		if (undo->at < speller->unchanged)
			speller->unchanged = undo->at;
	}
}

/* A merged frame has the innermost line, but is inlined only if the outermost call was. */
static inline bool may_replace(const struct legend *legend, struct step outer, struct step inner)
{
	const struct index_function *functions = legend->index->tables.functions;

	return outer.label != inner.label &&
	       functions[legend_site(legend, outer.label).function].inlined ==
		       functions[legend_site(legend, inner.label).function].inlined;
}

/* Where the step goes: after the last, or in place of an earlier one that it repeats. */
static inline size_t depth_after_merging(const struct speller *speller, const struct labels *labels,
					 uint32_t frame, struct step step)
{
	const struct step *steps = speller->steps.at;
	size_t count = speller->steps.count;

	if (step.identity == NO_IDENTITY)
		return count -
		       (count && labels->legend->index->tables.frames[frame].flags & FRAME_REPEAT);
	if (labels->merge == PIDX_MERGE_DIRECT)
		return count -
		       (count > speller->joint && steps[count - 1].identity == step.identity);
	/* An entry counts only if the steps bear it out. */
	size_t depth = speller->depth_of_identity.at[step.identity];

	return depth >= speller->joint && depth < count && steps[depth].identity == step.identity
		       ? depth
		       : count;
}

static inline struct pidx_error *merge_step(struct speller *speller, const struct labels *labels,
					    uint32_t frame, struct step step)
{
	size_t at = depth_after_merging(speller, labels, frame, step);
	struct step *steps = speller->steps.at;
	struct merge_undo undo = { steps[at], (uint32_t)at, NO_IDENTITY, 0 };

	if (labels->merge == PIDX_MERGE_INDIRECT && step.identity != NO_IDENTITY) {
		undo.identity = step.identity;
		undo.depth = speller->depth_of_identity.at[step.identity];
		speller->depth_of_identity.at[step.identity] = (uint32_t)at;
	}
	if (at == speller->steps.count || step.identity == NO_IDENTITY ||
	    may_replace(labels->legend, steps[at], step))
		steps[at] = step;
	speller->steps.count = at + 1;
	speller->unchanged = at < speller->unchanged ? at : speller->unchanged;
	return vec_push(&speller->undo, undo);
}

static uint32_t label_of_unmapped(struct speller *speller, const struct labels *labels,
				  uint32_t frame, uint32_t label)
{
	uint32_t flags = labels->legend->index->tables.frames[frame].flags;

	if (flags & FRAME_ASIDE && flags & FRAME_REPEAT && speller->steps.count)
		return speller->steps.at[speller->steps.count - 1].label;
	return flags & FRAME_ASIDE && labels->numbers_aside
		       ? labels->legend->first_address_label + speller->aside_count++
		       : label;
}

/* It leaves room for a step of each frame that follows. */
static struct pidx_error *add_frame(struct speller *speller, const struct labels *labels,
				    uint32_t frame, struct spelled_frame *node, size_t following)
{
	const struct step *step = &labels->steps.at[labels->first_step.at[frame]];
	const struct step *end = &labels->steps.at[labels->first_step.at[frame + 1]];

	node->undo_before = (uint32_t)speller->undo.count;
	node->joint_before = speller->joint;
	TRY(vec_reserve(&speller->steps, (size_t)(end - step) + following));
	if (labels->has_joints && step < end && step->identity != NO_IDENTITY &&
	    labels->legend->index->tables.frames[frame].flags & FRAME_JOINT)
		speller->joint = (uint32_t)speller->steps.count;
	for (; step < end; step++) {
		struct step own = *step;

		if (own.identity == NO_IDENTITY)
			own.label = label_of_unmapped(speller, labels, frame, own.label);
		if (labels->merge)
			TRY(merge_step(speller, labels, frame, own));
		else
			speller->steps.at[speller->steps.count++] = own;
	}
	return NULL;
}

/* There is room for `length` frames, and for a step of each that is still to come. */
static inline struct pidx_error *add_frames(struct speller *speller, const struct labels *labels,
					    const struct fresh_path *fresh, size_t length)
{
	const struct column frames = *fresh->path.frames;
	const uint32_t *only_labels = labels->only_label.at, owner = fresh->number;
	struct spelled_frame *node = speller->frames.at + speller->frames.count,
			     *end = speller->frames.at + fresh->end;
	uint64_t bit = (uint64_t)(size_t)(fresh->path.root + speller->frames.count) * frames.width;
	struct step *steps = speller->steps.at;
	size_t count = speller->steps.count;

	for (; node < end; node++, bit += frames.width) {
		uint32_t frame = (uint32_t)(frames.base + column_bits_at(&frames, bit));

		node->owner = owner;
		node->steps_before = (uint32_t)count;
		node->aside_before = speller->aside_count;
		if (__builtin_expect(only_labels[frame] != NO_LABEL, 1)) {
			steps[count++] = (struct step){ .label = only_labels[frame] };
			continue;
		}
		speller->steps.count = count;
		TRY(add_frame(speller, labels, frame, node,
			      length - (size_t)(node - speller->frames.at)));
		steps = speller->steps.at;
		count = speller->steps.count;
	}
	speller->steps.count = count;
	speller->frames.count = fresh->end;
	return NULL;
}

struct pidx_error *speller_spell(struct speller *speller, const struct labels *labels,
				 uint32_t path, struct spelling *out)
{
	const struct legend *legend = labels->legend;
	const struct pidx_query *query = &legend->plan->query;
	size_t depth, before = speller->last_skipped;

	if (labels->merge == PIDX_MERGE_INDIRECT && !speller->depth_of_identity.count)
		TRY(vec_resize(&speller->depth_of_identity, legend->first_address_label));
	TRY(climb(speller, legend->index, path, &depth));
	drop_frames(speller, labels, depth);
	size_t length = speller->fresh.at->end;

	TRY(vec_reserve(&speller->frames, length - depth));
	TRY(vec_reserve(&speller->steps, length - depth));
	for (size_t i = speller->fresh.count; i--;)
		TRY(add_frames(speller, labels, &speller->fresh.at[i], length));
	size_t kept = speller->unchanged;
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
