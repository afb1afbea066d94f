/*
 * Frames are sorted by binary, offset and flags, so that no stored number depends on the threads'
 * timing. It is a sample sort: threads deal slices of the frames into buckets, and then sort those.
 */
#include "build/frame_table.h"

enum {
	SLICE = 1 << 14,
	FRAMES_PER_BUCKET = 1 << 12,
	MOST_BUCKETS = 1 << 9,
	SAMPLES_PER_BUCKET = 8
};

struct scratch {
	vec_keyed order, spare;
};

struct sorter {
	struct resolved *resolved;
	struct frame_table *table;
	uint32_t count, slices, buckets;
	VEC(struct shared_key) splitters; /* the least key of each bucket but the first */
	vec_u32 dealt;			  /* the frames of each slice, by bucket */
	vec_u32 starts; /* in `dealt`: for each slice, of each bucket and of the next slice */
	VEC(struct scratch) workers;
};

static void sorter_deinit(struct sorter *sorter)
{
	vec_deinit(&sorter->splitters);
	vec_deinit(&sorter->dealt);
	vec_deinit(&sorter->starts);
	vec_each(scratch, &sorter->workers) {
		vec_deinit(&scratch->order);
		vec_deinit(&scratch->spare);
	}
	vec_deinit(&sorter->workers);
}

static const struct shared_key *key_of(const struct sorter *sorter, uint64_t frame)
{
	return shared_set_key(&sorter->resolved->frames, (uint32_t)frame);
}

/* The values are the frames. */
static struct pidx_error *sort_frames(const struct sorter *sorter, struct scratch *scratch)
{
	vec_each(item, &scratch->order)
		item->key = key_of(sorter, item->value)->second;
	TRY(sort_keyed(&scratch->order, &scratch->spare));
	vec_each(item, &scratch->order)
		item->key = key_of(sorter, item->value)->wide;
	TRY(sort_keyed(&scratch->order, &scratch->spare));
	vec_each(item, &scratch->order)
		item->key = key_of(sorter, item->value)->first;
	return sort_keyed(&scratch->order, &scratch->spare);
}

static struct pidx_error *choose_splitters(struct sorter *sorter)
{
	struct scratch *scratch = sorter->workers.at;
	uint64_t samples = (uint64_t)sorter->buckets * SAMPLES_PER_BUCKET;

	for (uint64_t i = 0; i < samples; i++)
		TRY(vec_push(&scratch->order, (struct keyed){ 0, i * sorter->count / samples }));
	TRY(sort_frames(sorter, scratch));
	for (size_t i = SAMPLES_PER_BUCKET; i < samples; i += SAMPLES_PER_BUCKET)
		TRY(vec_push(&sorter->splitters, *key_of(sorter, scratch->order.at[i].value)));
	return NULL;
}

/* Without branches, which could not be predicted. */
static uint16_t bucket_of(const struct sorter *sorter, const struct shared_key *key)
{
	size_t bucket = 0;

	for (size_t left = sorter->buckets, half; (half = left / 2); left -= half) {
		const struct shared_key *least = &sorter->splitters.at[bucket + half - 1];

		bucket += half & -(size_t)((uint64_t)least->first <
					   (uint64_t)key->first + (least->wide <= key->wide));
	}
	return (uint16_t)bucket;
}

static uint32_t *starts_of(const struct sorter *sorter, size_t slice)
{
	return &sorter->starts.at[slice * (sorter->buckets + 1)];
}

static struct pidx_error *deal_slice(void *context, unsigned worker, size_t slice)
{
	struct sorter *sorter = context;
	uint32_t first = (uint32_t)slice * SLICE,
		 count = sorter->count - first < SLICE ? sorter->count - first : SLICE;
	uint32_t *starts = starts_of(sorter, slice), next[MOST_BUCKETS] = { 0 };
	uint16_t buckets[SLICE];

	(void)worker;
	for (uint32_t i = 0; i < count; i++)
		next[buckets[i] = bucket_of(sorter, key_of(sorter, first + i))]++;
	starts[0] = first;
	for (uint32_t bucket = 0; bucket < sorter->buckets; bucket++) {
		starts[bucket + 1] = starts[bucket] + next[bucket];
		next[bucket] = starts[bucket];
	}
	for (uint32_t i = 0; i < count; i++)
		sorter->dealt.at[next[buckets[i]]++] = first + i;
	return NULL;
}

static struct pidx_error *store_bucket(void *context, unsigned worker, size_t bucket)
{
	struct sorter *sorter = context;
	struct frame_table *table = sorter->table;
	struct scratch *scratch = &sorter->workers.at[worker];
	uint32_t number = 0;

	scratch->order.count = 0;
	for (uint32_t slice = 0; slice < sorter->slices; slice++) {
		const uint32_t *starts = starts_of(sorter, slice);
		uint32_t count = starts[bucket + 1] - starts[bucket];

		number += starts[bucket] - starts[0];
		TRY(vec_reserve(&scratch->order, count));
		for (uint32_t i = 0; i < count; i++)
			scratch->order.at[scratch->order.count + i].value =
				sorter->dealt.at[starts[bucket] + i];
		scratch->order.count += count;
	}
	TRY(sort_frames(sorter, scratch));
	vec_each(item, &scratch->order) {
		const struct shared_key *key = key_of(sorter, item->value);

		table->frames.at[number] =
			(struct index_frame){ .offset = key->wide,
					      .address = key->wide,
					      .binary = key->first,
					      .flags = key->second & ((1 << FRAME_FLAG_BITS) - 1) };
		table->facts.at[number] =
			(struct frame_facts){ .code_load = key->second >> FRAME_FLAG_BITS };
		table->numbers.at[item->value] = number++;
	}
	return NULL;
}

static struct pidx_error *renumber_totals(void *context, unsigned worker, size_t slice)
{
	const struct sorter *sorter = context;
	const frame_totals *totals = &sorter->resolved->frame_totals;

	(void)worker;
	for (size_t i = slice * SLICE; i < (slice + 1) * SLICE && i < totals->count; i++) {
		struct frame_total *total = &totals->at[i];

		total->key.frame = sorter->table->numbers.at[total->key.frame];
		__builtin_prefetch(&sorter->table->facts.at[total->key.frame].samples, 1);
	}
	for (size_t i = slice * SLICE; i < (slice + 1) * SLICE && i < totals->count; i++)
		__atomic_fetch_add(&sorter->table->facts.at[totals->at[i].key.frame].samples,
				   totals->at[i].weight.samples, __ATOMIC_RELAXED);
	return NULL;
}

/* The threads that fill the arrays are the first to touch their pages. */
static struct pidx_error *make_room(struct sorter *sorter)
{
	struct frame_table *table = sorter->table;

	TRY(vec_resize(&sorter->starts, (size_t)sorter->slices * (sorter->buckets + 1)));
	TRY(vec_reserve(&sorter->dealt, sorter->count));
	TRY(vec_reserve(&table->frames, sorter->count));
	TRY(vec_reserve(&table->facts, sorter->count));
	TRY(vec_reserve(&table->numbers, sorter->count));
	table->frames.count = table->facts.count = table->numbers.count = sorter->count;
	return NULL;
}

struct pidx_error *frame_table_make(struct resolved *resolved, size_t binaries, struct jobs jobs,
				    struct frame_table *out)
{
	uint32_t count = shared_set_count(&resolved->frames),
		 buckets = count / FRAMES_PER_BUCKET + 1;
	SCOPED(sorter_deinit)
	struct sorter sorter = { .resolved = resolved,
				 .table = out,
				 .count = count,
				 .slices = (count + SLICE - 1) / SLICE,
				 .buckets = buckets < MOST_BUCKETS ? buckets : MOST_BUCKETS };

	TRY(vec_resize(&sorter.workers, jobs.count));
	TRY(make_room(&sorter));
	TRY(choose_splitters(&sorter));
	TRY(parallel_for(jobs, sorter.slices, deal_slice, &sorter));
	TRY(parallel_for(jobs, sorter.buckets, store_bucket, &sorter));
	TRY(parallel_for(jobs, resolved->frame_totals.count / SLICE + 1, renumber_totals, &sorter));
	TRY(vec_resize(&out->binaries, binaries));
	for (uint32_t binary = 0; binary <= binaries; binary++)
		TRY(vec_push(&out->firsts, (uint32_t)COUNT_BEFORE(out->frames.at, count, frame,
								  frame->binary < binary)));
	for (uint32_t i = 1; i < shared_set_count(&resolved->branches.ends); i++)
		out->facts.at[out->numbers.at[shared_set_key(&resolved->branches.ends, i)->first]]
			.ends_branch = true;
	return NULL;
}

void frame_table_deinit(struct frame_table *table)
{
	vec_each(binary, &table->binaries) {
		symtab_deinit(&binary->excerpt);
		vec_deinit(&binary->groups);
		ada_units_deinit(&binary->ada);
		vec_deinit(&binary->with_source);
		vec_each(arena, &binary->arenas)
			arena_deinit(arena);
		vec_deinit(&binary->arenas);
	}
	vec_deinit(&table->binaries);
	vec_deinit(&table->frames);
	vec_deinit(&table->facts);
	vec_deinit(&table->numbers);
	vec_deinit(&table->firsts);
}
