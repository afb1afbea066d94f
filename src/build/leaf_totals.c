#include "build/leaf_totals.h"

enum {
	AHEAD = 16
};

struct shared_total {
	_Atomic uint64_t samples, period;
	_Atomic uint32_t event_plus_one;
	atomic_bool has_overflowed;
};

void leaf_totals_deinit(struct leaf_totals *totals)
{
	slab_deinit(&totals->by_frame);
	slab_deinit(&totals->sampled_in);
}

void leaf_counter_deinit(struct leaf_counter *counter)
{
	vec_deinit(&counter->in_block);
	vec_deinit(&counter->slots);
	dict_deinit(&counter->others);
}

static struct shared_total *total_of(const struct leaf_totals *totals, uint32_t frame)
{
	return slab_at(&totals->by_frame, sizeof(struct shared_total), frame);
}

static struct pidx_error *add_other(struct leaf_counter *counter, struct frame_total part)
{
	struct frame_total *total;

	TRY(dict_get(&counter->others, &part.key, &total));
	total_add(&total->weight, part.weight);
	return NULL;
}

static struct pidx_error *sum_block(struct leaf_counter *counter, const struct block_rows *rows,
				    const uint32_t *frames, size_t count)
{
	struct frame_total *sums = counter->in_block.at;
	uint16_t *slots = counter->slots.at;
	size_t distinct = 0;

	for (size_t i = 0; i < count; i++) {
		struct frame_total part = { { frames[i], (uint32_t)rows->values[COLUMN_EVENT][i] },
					    { .samples = 1,
					      .period = rows->values[COLUMN_PERIOD][i] } };
		size_t slot = slots[frames[i]];

		if (count - i > AHEAD)
			__builtin_prefetch(&slots[frames[i + AHEAD]], 1);
		if (slot >= distinct || sums[slot].key.frame != frames[i]) {
			slots[frames[i]] = (uint16_t)distinct;
			sums[distinct++] = part;
		} else if (sums[slot].key.event == part.key.event) {
			total_add(&sums[slot].weight, part.weight);
		} else {
			TRY(add_other(counter, part));
		}
	}
	counter->in_block.count = distinct;
	return NULL;
}

static struct pidx_error *share(struct leaf_counter *counter, const struct frame_total *part)
{
	struct shared_total *total = total_of(counter->shared, part->key.frame);
	uint32_t known = 0;

	/* It writes in any case: a page that is first read would fault twice. */
	if (!atomic_compare_exchange_strong(&total->event_plus_one, &known, part->key.event + 1) &&
	    known != part->key.event + 1)
		return add_other(counter, *part);
	total->samples += part->weight.samples;
	if (atomic_fetch_add(&total->period, part->weight.period) >
	    UINT64_MAX - part->weight.period)
		total->has_overflowed = true;
	return NULL;
}

struct pidx_error *leaf_counter_add(struct leaf_counter *counter, const struct block_rows *rows,
				    const uint32_t *frames, size_t count, uint32_t block)
{
	struct leaf_totals *shared = counter->shared;
	uint32_t last = 0, first_pair;

	for (size_t i = 0; i < count; i++)
		last = frames[i] > last ? frames[i] : last;
	if (last >= counter->slots.count)
		TRY(vec_resize(&counter->slots, (size_t)last + 1));
	counter->in_block.count = 0;
	TRY(vec_reserve(&counter->in_block, count));
	TRY(sum_block(counter, rows, frames, count));
	const struct frame_total *sums = counter->in_block.at;
	uint32_t distinct = (uint32_t)counter->in_block.count;

	TRY(slab_reach(&shared->by_frame, sizeof(struct shared_total), last));
	TRY(slab_add(&shared->sampled_in, sizeof(struct sampled), distinct, &first_pair));
	for (uint32_t i = 0; i < distinct; i++) {
		if (distinct - i > AHEAD)
			__builtin_prefetch(total_of(shared, sums[i + AHEAD].key.frame), 1);
		*leaf_totals_pair(shared, first_pair + i) =
			(struct sampled){ sums[i].key.frame, block };
		TRY(share(counter, &sums[i]));
	}
	return NULL;
}

struct pidx_error *leaf_totals_list(const struct leaf_totals *totals, frame_totals *out)
{
	uint32_t count = totals->by_frame.count;

	TRY(vec_reserve(out, count));
	for (uint32_t frame = 0; frame < count; frame++) {
		const struct shared_total *total = total_of(totals, frame);

		out->at[out->count] = (struct frame_total){
			{ frame, total->event_plus_one - 1 },
			{ .samples = total->samples,
			  .period = total->has_overflowed ? UINT64_MAX : total->period }
		};
		out->count += total->samples != 0;
	}
	return NULL;
}
