/*
 * Numbers for the distinct lists of loaded values, so that any number of fields take one word in a
 * key. A tuple is a shorter one and one more value; 0 is the empty one.
 */
#pragma once

#include "base/dict.h"
#include "index/fields.h"
#include "query/model/picked.h"

struct tuple_end {
	uint64_t value; /* 0 if it is missing */
	uint32_t rest, has;
};

struct tuple {
	struct tuple_end key;
};

/* Zeroes make it. */
struct tuples {
	pthread_mutex_t lock;
	DICT(struct tuple) all;		  /* from number 1 on */
	struct tuple_cache *spare_caches; /* a list of those that no thread is using */
};

/* `numbers` has a tuple for each picked row, to which its value is added. From any thread. */
MUST struct pidx_error *tuples_extend(struct tuples *tuples, const struct picked *picked,
				      const struct stored_values *values, uint32_t *numbers);

/* The same from codes, unless there are too many tuples. With `are_empty`, `numbers` is only set.
 */
MUST struct pidx_error *tuples_extend_coded(struct tuples *tuples, const struct picked *picked,
					    const struct coded_values *coded, bool are_empty,
					    uint32_t *numbers, bool *done);
void tuples_deinit(struct tuples *tuples);

/* Not while another thread adds one, but for under the lock. */
static inline struct tuple_end tuples_end(const struct tuples *tuples, uint32_t number)
{
	return tuples->all.at[number - 1].key;
}

/* From any thread. No tuple that it has been given is higher. */
static inline size_t tuples_count(struct tuples *tuples)
{
	SCOPED_LOCK(&tuples->lock);

	return tuples->all.count;
}
