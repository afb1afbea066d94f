/* A counting sort by frame, in which each thread counts and places one slice of the pairs. */
#include "build/ip_blocks.h"

enum {
	SMALLEST_SLICE = 1 << 15
};

struct sorter {
	struct resolved *resolved;
	const struct frame_table *table;
	size_t slices;
	vec_u32 next; /* for each slice and frame: how many it has, and then where they go */
	vec_u32 blocks;
};

static void sorter_deinit(struct sorter *sorter)
{
	vec_deinit(&sorter->next);
	vec_deinit(&sorter->blocks);
}

static size_t slice_start(const struct sorter *sorter, size_t slice)
{
	return (size_t)((uint64_t)sorter->resolved->leaves.sampled_in.count * slice /
			sorter->slices);
}

static struct pidx_error *count_slice(void *context, unsigned worker, size_t slice)
{
	const struct sorter *sorter = context;
	uint32_t *counts = sorter->next.at + slice * sorter->table->frames.count;

	(void)worker;
	memset(counts, 0, sorter->table->frames.count * sizeof(*counts));
	for (size_t i = slice_start(sorter, slice), end = slice_start(sorter, slice + 1); i < end;
	     i++) {
		struct sampled *pair = leaf_totals_pair(&sorter->resolved->leaves, i);

		counts[pair->frame = sorter->table->numbers.at[pair->frame]]++;
	}
	return NULL;
}

static struct pidx_error *place_slice(void *context, unsigned worker, size_t slice)
{
	const struct sorter *sorter = context;
	uint32_t *next = sorter->next.at + slice * sorter->table->frames.count;

	(void)worker;
	for (size_t i = slice_start(sorter, slice), end = slice_start(sorter, slice + 1); i < end;
	     i++) {
		const struct sampled *pair = leaf_totals_pair(&sorter->resolved->leaves, i);

		sorter->blocks.at[next[pair->frame]++] = pair->block;
	}
	return NULL;
}

struct pidx_error *ip_blocks_write(struct resolved *resolved, struct frame_table *table,
				   struct jobs jobs, struct index_writer *writer)
{
	/* The counts take no more memory than the pairs. */
	size_t pairs = resolved->leaves.sampled_in.count, frames = table->frames.count,
	       slices = pairs / (frames + SMALLEST_SLICE) + 1;
	SCOPED(sorter_deinit)
	struct sorter sorter = { .resolved = resolved,
				 .table = table,
				 .slices = jobs_at_most(jobs, slices).count };
	uint32_t placed = 0;

	TRY(vec_reserve(&sorter.next, sorter.slices * frames));
	TRY(vec_reserve(&sorter.blocks, pairs));
	TRY(parallel_for(jobs, sorter.slices, count_slice, &sorter));
	for (size_t frame = 0; frame < frames; frame++) {
		table->frames.at[frame].first_ip_block = placed;
		for (size_t slice = 0; slice < sorter.slices; slice++) {
			uint32_t *next = &sorter.next.at[slice * frames + frame], count = *next;

			*next = placed;
			placed += count;
		}
	}
	TRY(parallel_for(jobs, sorter.slices, place_slice, &sorter));
	return index_write_array(writer, ARRAY_IP_BLOCKS, sorter.blocks.at, pairs);
}
