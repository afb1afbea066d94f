#include "query/paths.h"

enum {
	BATCH = 2048
};

struct speller {
	_Alignas(64) vec_u32 frames; /* leaf first */
	VEC(struct step) steps;	     /* root first */
	vec_u32 depth_of_identity;
};

struct spelling {
	struct report *report;
	const struct labels *labels;
	const struct stacks *stacks;
	struct path *paths;
	struct speller workers[PARALLEL_MAX];
};

static void spelling_deinit(struct spelling *spelling)
{
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		vec_deinit(&spelling->workers[i].frames);
		vec_deinit(&spelling->workers[i].steps);
		vec_deinit(&spelling->workers[i].depth_of_identity);
	}
}

static struct pidx_error *walk(struct pidx_index *index, uint32_t stack, vec_u32 *frames)
{
	frames->count = 0;
	for (struct index_node node = { .parent = stack }; node.parent;) {
		TRY(index_node(index, node.parent, &node));
		TRY(vec_push(frames, node.frame));
	}
	return NULL;
}

static uint32_t label_of_address(const struct spelling *spelling, uint64_t address)
{
	const vec_u64 *known = &spelling->report->addresses;

	return spelling->labels->first_address +
	       (uint32_t)COUNT_BEFORE(known->at, known->count, item, *item < address);
}

/* Where the step goes: after the last, or in place of an earlier one that it repeats. */
static inline size_t depth_after_merging(struct speller *speller, enum pidx_merge merge,
					 struct step step, size_t count)
{
	const struct step *steps = speller->steps.at;

	if (merge == PIDX_MERGE_DIRECT)
		return count - (count && steps[count - 1].identity == step.identity);
	/* The table is never cleared: an entry counts only if the steps bear it out. */
	uint32_t *depth = &speller->depth_of_identity.at[step.identity];
	if (*depth >= count || steps[*depth].identity != step.identity)
		*depth = (uint32_t)count;
	return *depth;
}

/* The addresses that a sample has aside, of which `next` is the first not yet used. */
struct aside {
	uint32_t next;
	uint64_t left;
};

static size_t add_unmapped(const struct spelling *spelling, struct step *steps, size_t count,
			   uint32_t frame, struct aside *aside)
{
	const struct report *report = spelling->report;
	struct step step = spelling->labels->steps.at[spelling->labels->first_step.at[frame]];
	uint32_t flags = report->index->tables.frames[frame].flags;

	if (flags & FRAME_ASIDE && flags & FRAME_REPEAT && count) {
		step.label = steps[count - 1].label;
	} else if (flags & FRAME_ASIDE && aside->left) {
		step.label = label_of_address(spelling, spelling->stacks->aside.at[aside->next++]);
		aside->left--;
	}
	count -= report->plan.query.merge && flags & FRAME_REPEAT && count;
	steps[count] = step;
	return count + 1;
}

static struct pidx_error *make_steps(const struct spelling *spelling, struct speller *speller,
				     uint32_t first_aside)
{
	const struct labels *labels = spelling->labels;
	enum pidx_merge merge = spelling->report->plan.query.merge;
	struct aside aside = { first_aside,
			       first_aside ? spelling->stacks->aside.at[first_aside - 1] : 0 };
	size_t count = 0;

	for (size_t i = speller->frames.count; i--;) {
		uint32_t frame = speller->frames.at[i];
		const struct step *step = &labels->steps.at[labels->first_step.at[frame]];
		const struct step *end = &labels->steps.at[labels->first_step.at[frame + 1]];

		speller->steps.count = count;
		TRY(vec_reserve(&speller->steps, (size_t)(end - step) + 1));
		if (step->identity == NO_IDENTITY) {
			count = add_unmapped(spelling, speller->steps.at, count, frame, &aside);
			continue;
		}
		for (; step < end; step++) {
			count = merge ? depth_after_merging(speller, merge, *step, count) : count;
			speller->steps.at[count++] = *step;
		}
	}
	speller->steps.count = count;
	return NULL;
}

static struct pidx_error *spell(struct spelling *spelling, unsigned worker,
				const struct stack_sum *sum, struct path *path)
{
	struct report *report = spelling->report;
	struct speller *speller = &spelling->workers[worker];
	size_t with_thread = spelling->labels->of_thread.count > 0;
	uint32_t *labels;

	TRY(walk(report->index, sum->key.stack, &speller->frames));
	TRY(make_steps(spelling, speller, sum->key.aside));
	size_t count = speller->steps.count;

	TRY(arena_new(&report->memory[worker].arena, &labels, with_thread + count));
	*path = (struct path){ .labels = labels,
			       .length = (uint32_t)(with_thread + count),
			       .weight = sum->weight };
	if (with_thread)
		*labels++ = spelling->labels->of_thread.at[sum->key.thread];
	for (size_t i = 0; i < count; i++)
		labels[i] =
			speller->steps.at[report->plan.graph.root_first ? i : count - 1 - i].label;
	return NULL;
}

static struct pidx_error *spell_batch(void *context, unsigned worker, size_t batch)
{
	struct spelling *spelling = context;
	const struct stacks *stacks = spelling->stacks;

	if (spelling->report->plan.query.merge == PIDX_MERGE_INDIRECT)
		TRY(vec_resize(&spelling->workers[worker].depth_of_identity,
			       spelling->labels->first_thread));
	for (size_t i = batch * BATCH; i < (batch + 1) * BATCH && i < stacks->sums.count; i++)
		TRY(spell(spelling, worker, &stacks->sums.at[i], &spelling->paths[i]));
	return NULL;
}

struct pidx_error *paths_make(struct report *report, const struct labels *labels,
			      const struct stacks *stacks, struct path *paths)
{
	SCOPED(spelling_deinit)
	struct spelling spelling = {
		.report = report, .labels = labels, .stacks = stacks, .paths = paths
	};

	return parallel_for(report->plan.query.jobs, (stacks->sums.count + BATCH - 1) / BATCH,
			    spell_batch, &spelling);
}
