#include "build/frame_table.h"

/* By binary, offset and flags, so that no stored number depends on the threads' timing. */
static struct pidx_error *sort_frames(const struct shared_set *frames, vec_keyed *order)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };

	TRY(vec_resize(order, shared_set_count(frames)));
	for (uint32_t i = 0; i < order->count; i++)
		order->at[i] = (struct keyed){ shared_set_key(frames, i)->second, i };
	TRY(sort_keyed(order, &spare));
	vec_each(item, order)
		item->key = shared_set_key(frames, (uint32_t)item->value)->wide;
	TRY(sort_keyed(order, &spare));
	vec_each(item, order)
		item->key = shared_set_key(frames, (uint32_t)item->value)->first;
	return sort_keyed(order, &spare);
}

struct pidx_error *frame_table_make(struct resolved *resolved, size_t binaries,
				    struct frame_table *out)
{
	SCOPED(vec_deinit) vec_keyed order = { 0 };

	TRY(sort_frames(&resolved->frames, &order));
	TRY(vec_resize(&out->frames, order.count));
	TRY(vec_resize(&out->facts, order.count));
	TRY(vec_resize(&out->numbers, order.count));
	TRY(vec_resize(&out->firsts, binaries + 1));
	for (uint32_t i = 0; i < order.count; i++) {
		const struct shared_key *key =
			shared_set_key(&resolved->frames, (uint32_t)order.at[i].value);

		out->frames.at[i] =
			(struct index_frame){ .offset = key->wide,
					      .address = key->wide,
					      .binary = key->first,
					      .flags = key->second & ((1 << FRAME_FLAG_BITS) - 1) };
		out->facts.at[i].code_load = key->second >> FRAME_FLAG_BITS;
		out->numbers.at[order.at[i].value] = i;
		out->firsts.at[key->first + 1]++;
	}
	for (size_t i = 0; i < binaries; i++)
		out->firsts.at[i + 1] += out->firsts.at[i];
	for (uint32_t i = 1; i < shared_set_count(&resolved->branches.ends); i++)
		out->facts.at[out->numbers.at[shared_set_key(&resolved->branches.ends, i)->first]]
			.ends_branch = true;
	vec_each(total, &resolved->frame_totals) {
		total->key.frame = out->numbers.at[total->key.frame];
		out->facts.at[total->key.frame].samples += total->weight.samples;
	}
	return NULL;
}

void frame_table_deinit(struct frame_table *table)
{
	vec_deinit(&table->frames);
	vec_deinit(&table->facts);
	vec_deinit(&table->numbers);
	vec_deinit(&table->firsts);
}
