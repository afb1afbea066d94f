#include "query/model/tuples.h"

enum {
	FEWEST_RECENT_BITS = 10,
	MOST_RECENT_BITS = 17,
	SMALL_VALUES = 1 << 10,
	FEW_PAIRS = 1 << 13,
	BATCH = 256 /* rows, for which the lock is taken at most once */
};

struct recent {
	struct tuple_end end;
	uint32_t number;
};

/* Most rows repeat a tuple that their thread has met, and find it here without the lock. */
struct tuple_cache {
	struct tuple_cache *next;
	unsigned bits;
	struct recent recent[];
};

struct batch {
	struct tuple unknown[BATCH];
	uint32_t *numbers[BATCH];
	size_t count;
};

void tuples_deinit(struct tuples *tuples)
{
	dict_deinit(&tuples->all);
	for (struct tuple_cache *next; tuples->spare_caches; tuples->spare_caches = next) {
		next = tuples->spare_caches->next;
		free(tuples->spare_caches);
	}
}

static struct recent *slot_of(struct tuple_cache *cache, struct tuple_end end)
{
	return &cache->recent[(end.value + end.rest * 0x1b873593ULL) * 0x9e3779b97f4a7c15 >>
			      (64 - cache->bits)];
}

/* One that has room for the tuples so far. NULL without memory. */
static struct tuple_cache *take_cache(struct tuples *tuples)
{
	unsigned bits = FEWEST_RECENT_BITS;
	struct tuple_cache *cache;

	{
		SCOPED_LOCK(&tuples->lock);

		cache = tuples->spare_caches;
		tuples->spare_caches = cache ? cache->next : NULL;
		while (bits < MOST_RECENT_BITS && tuples->all.count > (size_t)1 << bits >> 2)
			bits++;
	}
	if (cache && cache->bits >= bits)
		return cache;
	free(cache);
	cache = table_alloc(1, sizeof(*cache) + (sizeof(struct recent) << bits));
	if (cache)
		cache->bits = bits;
	return cache;
}

static void return_cache(struct tuples *tuples, struct tuple_cache *cache)
{
	SCOPED_LOCK(&tuples->lock);

	cache->next = tuples->spare_caches;
	tuples->spare_caches = cache;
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
				       struct tuple_cache *cache)
{
	SCOPED_LOCK(&tuples->lock);

	dict_fetch(&tuples->all, batch->unknown, batch->count);
	for (size_t i = 0; i < batch->count; i++) {
		struct tuple_end end = batch->unknown[i].key;

		TRY(number_tuple(tuples, end, batch->numbers[i]));
		*slot_of(cache, end) = (struct recent){ end, *batch->numbers[i] };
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

static struct pidx_error *extend_by_any(struct tuples *tuples, const struct picked *picked,
					const struct stored_values *values, uint32_t *numbers,
					size_t first, struct tuple_cache *cache)
{
	struct batch batch;

	for (; first < picked->count; first += BATCH) {
		batch.count = 0;
		for (size_t i = first; i < first + BATCH && i < picked->count; i++) {
			size_t row = picked->rows[i];
			struct tuple_end end = { values->at[row] & -(uint64_t)values->has[row],
						 numbers[i], values->has[row] };
			const struct recent *slot = slot_of(cache, end);

			numbers[i] = slot->number;
			if (slot->number && slot->end.value == end.value &&
			    slot->end.rest == end.rest && slot->end.has == end.has)
				continue;
			batch.unknown[batch.count].key = end;
			batch.numbers[batch.count++] = &numbers[i];
		}
		if (batch.count)
			TRY(number_batch(tuples, &batch, cache));
	}
	return NULL;
}

struct pidx_error *tuples_extend(struct tuples *tuples, const struct picked *picked,
				 const struct stored_values *values, uint32_t *numbers)
{
	size_t first;

	TRY(extend_by_small(tuples, picked, values, numbers, &first));
	if (first == picked->count)
		return NULL;
	struct tuple_cache *cache = take_cache(tuples);

	if (!cache)
		return error_no_memory();
	struct pidx_error *error = extend_by_any(tuples, picked, values, numbers, first, cache);

	return_cache(tuples, cache);
	return error;
}

static struct pidx_error *number_coded(struct tuples *tuples, const struct coded_values *coded,
				       size_t pair, uint32_t *out)
{
	size_t code = pair % coded->count;
	SCOPED_LOCK(&tuples->lock);

	return number_tuple(tuples,
			    (struct tuple_end){ coded->values[code],
						(uint32_t)(pair / coded->count), code != 0 },
			    out);
}

struct pidx_error *tuples_extend_coded(struct tuples *tuples, const struct picked *picked,
				       const struct coded_values *coded, bool are_empty,
				       uint32_t *restrict numbers, bool *done)
{
	const size_t rests = are_empty ? 1 : tuples_count(tuples) + 1, codes = coded->count,
		     count = picked->count;
	uint32_t known[FEW_PAIRS];

	*done = codes && rests <= FEW_PAIRS / codes;
	if (!*done)
		return NULL;
	memset(known, 0, rests * codes * sizeof(*known));
	for (size_t i = 0; i < count; i++) {
		size_t pair = (are_empty ? 0 : numbers[i] * codes) + coded->codes[picked->rows[i]];

		if (__builtin_expect(!known[pair], 0))
			TRY(number_coded(tuples, coded, pair, &known[pair]));
		numbers[i] = known[pair];
	}
	return NULL;
}
