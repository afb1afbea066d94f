#include "query/model/tuples.h"

enum {
	RECENT_BITS = 10,
	SMALL_VALUES = 1 << 10,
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

/* The caller holds the lock. */
static struct pidx_error *number_tuple(struct tuples *tuples, struct tuple_end end, uint32_t *out)
{
	struct tuple *tuple;

	if (tuples->all.count > INT32_MAX)
		return error_no_memory();
	TRY(dict_get(&tuples->all, &end, &tuple));
	*out = (uint32_t)(tuple - tuples->all.at) + 1;
	return NULL;
}

static struct pidx_error *number_batch(struct tuples *tuples, const struct batch *batch,
				       struct recent *recent)
{
	SCOPED_LOCK(&tuples->lock);

	dict_fetch(&tuples->all, batch->unknown, batch->count);
	for (size_t i = 0; i < batch->count; i++) {
		struct tuple_end end = batch->unknown[i].key;

		TRY(number_tuple(tuples, end, batch->numbers[i]));
		*slot_of(recent, end) = (struct recent){ end, *batch->numbers[i] };
	}
	return NULL;
}

/*
 * The first key is often a string or a small number, of which a block has few. Sets *done to how
 * many rows it has numbered: it stops at any other value.
 */
static struct pidx_error *extend_by_small(struct tuples *tuples, const struct picked *picked,
					  const struct stored_values *values,
					  uint32_t *restrict numbers, size_t *done)
{
	uint32_t known[2 * SMALL_VALUES] = { 0 };
	size_t i = 0;

	for (size_t count = picked->count; i < count; i++) {
		size_t row = picked->rows[i];
		bool has = values->has[row];
		uint64_t value = values->at[row] & -(uint64_t)has;

		if (numbers[i] || value >= SMALL_VALUES)
			break;
		uint32_t *number = &known[2 * value + has];

		if (__builtin_expect(!*number, 0)) {
			SCOPED_LOCK(&tuples->lock);

			TRY(number_tuple(tuples, (struct tuple_end){ value, 0, has }, number));
		}
		numbers[i] = *number;
	}
	*done = i;
	return NULL;
}

struct pidx_error *tuples_extend(struct tuples *tuples, const struct picked *picked,
				 const struct stored_values *values, uint32_t *numbers)
{
	struct recent recent[1 << RECENT_BITS] = { 0 };
	struct batch batch;
	size_t first;

	TRY(extend_by_small(tuples, picked, values, numbers, &first));
	for (; first < picked->count; first += BATCH) {
		batch.count = 0;
		for (size_t i = first; i < first + BATCH && i < picked->count; i++) {
			size_t row = picked->rows[i];
			struct tuple_end end = { values->at[row] & -(uint64_t)values->has[row],
						 numbers[i], values->has[row] };
			const struct recent *slot = slot_of(recent, end);

			numbers[i] = slot->number;
			if (slot->number && slot->end.value == end.value &&
			    slot->end.rest == end.rest && slot->end.has == end.has)
				continue;
			batch.unknown[batch.count].key = end;
			batch.numbers[batch.count++] = &numbers[i];
		}
		if (batch.count)
			TRY(number_batch(tuples, &batch, recent));
	}
	return NULL;
}
