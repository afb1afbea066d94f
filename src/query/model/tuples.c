#include "query/model/tuples.h"

enum {
	RECENT_BITS = 10,
	BATCH = 256 /* rows, for which the lock is taken at most once */
};

/* Most rows repeat a tuple of their block, and find it here without the lock. */
struct recent {
	struct tuple_end end;
	uint32_t number;
};

struct batch {
	struct tuple unknown[BATCH];
	uint32_t *numbers[BATCH];
	size_t count;
};

static struct recent *slot_of(struct recent *recent, struct tuple_end end)
{
	return &recent[(end.value + end.rest * 0x1b873593ULL) * 0x9e3779b97f4a7c15 >>
		       (64 - RECENT_BITS)];
}

static struct pidx_error *number_batch(struct tuples *tuples, const struct batch *batch,
				       struct recent *recent)
{
	SCOPED_LOCK(&tuples->lock);
	struct tuple *tuple;

	if (tuples->all.count > INT32_MAX)
		return error_no_memory();
	dict_fetch(&tuples->all, batch->unknown, batch->count);
	for (size_t i = 0; i < batch->count; i++) {
		TRY(dict_get(&tuples->all, &batch->unknown[i].key, &tuple));
		*batch->numbers[i] = (uint32_t)(tuple - tuples->all.at) + 1;
		*slot_of(recent, tuple->key) = (struct recent){ tuple->key, *batch->numbers[i] };
	}
	return NULL;
}

struct pidx_error *tuples_extend(struct tuples *tuples, const struct picked *picked,
				 const struct stored_values *values, uint32_t *numbers)
{
	struct recent recent[1 << RECENT_BITS] = { 0 };
	struct batch batch;

	for (size_t first = 0; first < picked->count; first += BATCH) {
		batch.count = 0;
		for (size_t i = first; i < first + BATCH && i < picked->count; i++) {
			size_t row = picked->rows[i];
			struct tuple_end end = { values->has[row] ? values->at[row] : 0, numbers[i],
						 values->has[row] };
			const struct recent *slot = slot_of(recent, end);

			numbers[i] = slot->number;
			if (slot->number && memcmp(&slot->end, &end, sizeof(end)) == 0)
				continue;
			batch.unknown[batch.count].key = end;
			batch.numbers[batch.count++] = &numbers[i];
		}
		if (batch.count)
			TRY(number_batch(tuples, &batch, recent));
	}
	return NULL;
}
