/*
 * Row keys as small numbers, which index an array in place of a hash table. Each part of a key is
 * a digit with a range of its own, and a block's numbers are made one digit at a time.
 */
#pragma once

#include "query/table/grouping.h"

enum key_digit {
	DIGIT_CODE,
	DIGIT_TUPLE,
	DIGIT_THREAD, /* its group */
	DIGIT_CPU,
	DIGIT_EVENT,
	DIGIT_TIME, /* in steps of the quantum */
	DIGIT_SIDE, /* 1 in the base of a comparison */
	DIGITS
};

/* The values that each digit may have. */
struct key_space {
	struct span digits[DIGITS];
};

/* What a block's rows need. `tuple_count` is at least the highest tuple that they have. */
struct key_space key_space_of(const struct grouping *grouping, const struct picked *picked,
			      size_t tuple_count);
/* How many keys it has, up to UINT64_MAX. */
uint64_t key_space_size(const struct key_space *space);
/* Of a space that is small: what a step of that digit adds to a number. */
uint32_t key_space_stride(const struct key_space *space, enum key_digit digit);
struct key_space key_space_join(const struct key_space *a, const struct key_space *b);

/* Numbers the picked rows' keys, which lie in the space. `tuples` is read only if keys have them.
 */
MUST struct pidx_error *key_space_number(const struct key_space *space,
					 const struct grouping *grouping,
					 const struct picked *picked, const uint32_t *tuples,
					 uint32_t *numbers);
struct row_key key_space_key(const struct key_space *space, const struct grouping *grouping,
			     uint32_t number, bool *in_base);
