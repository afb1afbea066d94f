/*
 * A map from address ranges to numbers, in which the newest range wins. It is persistent: a change
 * gives a new root and leaves the old one as it was, so a fork or a past state costs one pointer.
 */
#pragma once

#include "base/arena.h"

/* NULL is the empty map. */
struct range {
	uint64_t start, end;
	uint32_t value, priority;
	const struct range *lower, *higher;
};

MUST struct pidx_error *ranges_put(struct arena *arena, const struct range **root, uint64_t start,
				   uint64_t end, uint32_t value);

/* The lowest range that ends after the address, or NULL. */
static inline const struct range *ranges_from(const struct range *root, uint64_t address)
{
	const struct range *found = NULL;

	while (root) {
		if (address >= root->end) {
			root = root->higher;
		} else if (address >= root->start) {
			return root;
		} else {
			found = root;
			root = root->lower;
		}
	}
	return found;
}

/* The highest range that starts at the address or before, or NULL. */
static inline const struct range *ranges_up_to(const struct range *root, uint64_t address)
{
	const struct range *found = NULL;

	for (; root; root = root->start <= address ? root->higher : root->lower)
		found = root->start <= address ? root : found;
	return found;
}

static inline const struct range *ranges_find(const struct range *root, uint64_t address)
{
	const struct range *range = ranges_from(root, address);

	return range && range->start <= address ? range : NULL;
}
