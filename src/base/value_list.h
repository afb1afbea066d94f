/* A list of numbers that recur, in which most stand once. */
#pragma once

#include "base/vec.h"

enum {
	VALUE_SLOT_BITS = 13
};

/* Zeroes make an empty one, and so does setting the count of `values` to 0. */
struct value_list {
	vec_u64 values;
	uint32_t slots[1 << VALUE_SLOT_BITS]; /* in `values`, by hash; may be stale */
};

/*
 * Where the value is in the list, which has room for one more. One that has dropped out of the
 * slots is merely listed again.
 */
static inline uint32_t value_list_add(struct value_list *list, uint64_t value)
{
	uint32_t *slot = &list->slots[value * 0x9e3779b97f4a7c15 >> (64 - VALUE_SLOT_BITS)];

	if (*slot >= list->values.count || list->values.at[*slot] != value) {
		*slot = (uint32_t)list->values.count;
		list->values.at[list->values.count++] = value;
	}
	return *slot;
}
