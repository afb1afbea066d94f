/* A stable radix sort, for the large arrays on which qsort would dominate. */
#pragma once

#include "base/crew.h"
#include "base/vec.h"

struct keyed {
	uint64_t key;
	uint64_t value;
};

typedef VEC(struct keyed) vec_keyed;

/* Sorts by key. `spare` is scratch space that the caller may keep between sorts. */
MUST struct pidx_error *sort_keyed_with(struct jobs jobs, vec_keyed *items, vec_keyed *spare);

static inline MUST struct pidx_error *sort_keyed(vec_keyed *items, vec_keyed *spare)
{
	return sort_keyed_with(ONE_JOB, items, spare);
}
