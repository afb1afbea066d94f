#include "query/speller.h"

#include "base/sort.h"

void speller_deinit(struct speller *speller)
{
	vec_deinit(&speller->nodes);
	vec_deinit(&speller->fresh);
	vec_deinit(&speller->steps);
	vec_deinit(&speller->depth_of_identity);
}

/* The stack says how many addresses the sample has. */
struct pidx_error *speller_copy_aside(struct pidx_index *index, const struct block *block,
				      size_t row, vec_u64 *out)
{
	uint64_t next = block_at(block, COLUMN_ASIDE, row);
	struct index_node node = { .parent = (uint32_t)block_at(block, COLUMN_STACK, row) };
	size_t first = out->count;

	if (!next--)
		return NULL;
	TRY(vec_push(out, 0));
	while (node.parent) {
		TRY(index_node(index, node.parent, &node));
		if ((index->tables.frames[node.frame].flags & (FRAME_ASIDE | FRAME_REPEAT)) !=
		    FRAME_ASIDE)
			continue;
		if (next >= block->aside_count)
			return index_damaged(index, "a sample lacks addresses");
		TRY(vec_push(out, column_at(&block->aside, next++)));
		out->at[first]++;
	}
	return NULL;
}

struct pidx_error *speller_list_aside(struct report *report, const vec_u64 *aside)
{
	SCOPED(vec_deinit) vec_keyed all = { 0 }, spare = { 0 };

	report->addresses.count = 0;
	for (size_t at = 0; at < aside->count; at += aside->at[at] + 1)
		for (size_t i = 1; i <= aside->at[at]; i++)
			TRY(vec_push(&all, (struct keyed){ aside->at[at + i], 0 }));
	TRY(sort_keyed(&all, &spare));
	vec_each(item, &all)
		if (item == all.at || item->key != item[-1].key)
			TRY(vec_push(&report->addresses, item->key));
	return NULL;
}

/* Numbers fall towards the root on both stacks, so they meet as in a merge. Sets the depth at
 * which. */
static struct pidx_error *walk(struct speller *speller, struct pidx_index *index, uint32_t stack,
			       size_t *shared)
{
	size_t depth = speller->nodes.count;
	struct index_node node;

	speller->fresh.count = 0;
	for (;; stack = node.parent) {
		while (depth && speller->nodes.at[depth - 1].number > stack)
			depth--;
		if (!stack || (depth && speller->nodes.at[depth - 1].number == stack))
			break;
		TRY(index_node(index, stack, &node));
		TRY(vec_push(&speller->fresh, (struct spelled_node){ stack, node.frame, 0 }));
	}
	if (depth < speller->nodes.count)
		speller->steps.count = speller->nodes.at[depth].steps_before;
	*shared = speller->nodes.count = depth;
	TRY(vec_reserve(&speller->nodes, speller->fresh.count));
	while (speller->fresh.count)
		speller->nodes.at[speller->nodes.count++] =
			speller->fresh.at[--speller->fresh.count];
	return NULL;
}

/* Where the step goes: after the last, or in place of an earlier one that it repeats. */
static inline size_t depth_after_merging(struct speller *speller, enum pidx_merge merge,
					 struct step step)
{
	const struct step *steps = speller->steps.at;
	size_t count = speller->steps.count;

	if (merge == PIDX_MERGE_DIRECT)
		return count - (count && steps[count - 1].identity == step.identity);
	/* The table is never cleared: an entry counts only if the steps bear it out. */
	uint32_t *depth = &speller->depth_of_identity.at[step.identity];
	if (*depth >= count || steps[*depth].identity != step.identity)
		*depth = (uint32_t)count;
	return *depth;
}

static void add_unmapped(struct speller *speller, const struct report *report, struct step step,
			 uint32_t frame, const uint64_t *aside, size_t *used)
{
	uint32_t flags = report->index->tables.frames[frame].flags;
	size_t count = speller->steps.count;

	if (flags & FRAME_ASIDE && flags & FRAME_REPEAT && count) {
		step.label = speller->steps.at[count - 1].label;
	} else if (flags & FRAME_ASIDE && aside && *used < aside[0]) {
		uint64_t address = aside[++*used];

		step.label = report->first_address_label +
			     (uint32_t)COUNT_BEFORE(report->addresses.at, report->addresses.count,
						    item, *item < address);
	}
	count -= report->plan.query.merge && flags & FRAME_REPEAT && count;
	speller->steps.at[count] = step;
	speller->steps.count = count + 1;
}

struct pidx_error *speller_spell(struct speller *speller, const struct report *report,
				 const struct labels *labels, uint32_t stack, const uint64_t *aside,
				 struct spelling *out)
{
	const struct pidx_query *query = &report->plan.query;
	size_t depth, used = 0;

	TRY(walk(speller, report->index, stack, &depth));
	/* Merging changes earlier steps, and addresses aside are the sample's own. */
	if (query->merge || aside || !speller->steps_are_plain)
		speller->steps.count = depth = 0;
	speller->steps_are_plain = !aside;
	if (query->merge == PIDX_MERGE_INDIRECT && !speller->depth_of_identity.count)
		TRY(vec_resize(&speller->depth_of_identity, report->first_address_label));
	for (struct spelled_node *node = speller->nodes.at + depth; depth < speller->nodes.count;
	     depth++, node++) {
		const struct step *step = &labels->steps.at[labels->first_step.at[node->frame]];
		const struct step *end = &labels->steps.at[labels->first_step.at[node->frame + 1]];

		node->steps_before = (uint32_t)speller->steps.count;
		TRY(vec_reserve(&speller->steps, (size_t)(end - step) + 1));
		if (step->identity == NO_IDENTITY) {
			add_unmapped(speller, report, *step, node->frame, aside, &used);
			continue;
		}
		for (; step < end; step++) {
			if (query->merge)
				speller->steps.count =
					depth_after_merging(speller, query->merge, *step);
			speller->steps.at[speller->steps.count++] = *step;
		}
	}
	size_t skipped = query->max_stack && query->max_stack < speller->steps.count
				 ? speller->steps.count - query->max_stack
				 : 0;

	*out = (struct spelling){ speller->steps.at + skipped, speller->steps.count - skipped };
	return speller->steps.count ? NULL : index_damaged(report->index, "a sample has no stack");
}
