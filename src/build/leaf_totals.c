#include "build/leaf_totals.h"

#include "base/parallel.h"

enum {
	SLICE_FRAMES = 1 << 14
};

struct adder {
	const struct run *const *runs;
	size_t run_count;
	VEC(frame_totals) slices;
};

static void adder_deinit(struct adder *adder)
{
	vec_each(slice, &adder->slices)
		vec_deinit(slice);
	vec_deinit(&adder->slices);
}

static struct pidx_error *add_frame(const struct adder *adder, uint32_t frame, frame_totals *out)
{
	size_t first = out->count;

	for (size_t i = 0; i < adder->run_count; i++) {
		const struct run *run = adder->runs[i];

		if (frame >= run->leaves.count || !run->leaves.at[frame].weight.samples)
			continue;
		const struct leaf_notes *leaf = &run->leaves.at[frame];

		if (out->count > first && out->at[first].key.event == leaf->event)
			total_add(&out->at[first].weight, leaf->weight);
		else
			TRY(vec_push(out,
				     (struct frame_total){ { frame, leaf->event }, leaf->weight }));
	}
	return NULL;
}

static struct pidx_error *add_slice(void *context, unsigned worker, size_t slice)
{
	struct adder *adder = context;
	frame_totals sums = { 0 };
	struct pidx_error *error = NULL;

	(void)worker;
	for (uint32_t i = 0; i < SLICE_FRAMES && !error; i++)
		error = add_frame(adder, (uint32_t)slice * SLICE_FRAMES + i, &sums);
	adder->slices.at[slice] = sums;
	return error;
}

struct pidx_error *leaf_totals_add(const struct run *const *runs, size_t run_count, uint32_t frames,
				   frame_totals *out)
{
	SCOPED(adder_deinit) struct adder adder = { runs, run_count, { 0 } };

	TRY(vec_resize(&adder.slices, run_count ? frames / SLICE_FRAMES + 1 : 0));
	TRY(parallel_for((unsigned)run_count, adder.slices.count, add_slice, &adder));
	vec_each(slice, &adder.slices)
		TRY(vec_append(out, slice->at, slice->count));
	return NULL;
}
