#include "base/sort.h"

enum {
	DIGIT_BITS = 11,
	DIGITS = 1 << DIGIT_BITS,
	FEW = 48
};

static void insertion_sort(vec_keyed *items)
{
	for (size_t i = 1; i < items->count; i++) {
		struct keyed item = items->at[i];
		size_t to = i;

		for (; to && items->at[to - 1].key > item.key; to--)
			items->at[to] = items->at[to - 1];
		items->at[to] = item;
	}
}

static void sort_by_digit(const vec_keyed *from, struct keyed *to, unsigned shift)
{
	size_t next[DIGITS] = { 0 };

	vec_each(item, from)
		next[item->key >> shift & (DIGITS - 1)]++;
	for (size_t digit = 0, start = 0; digit < DIGITS; digit++) {
		size_t count = next[digit];

		next[digit] = start;
		start += count;
	}
	vec_each(item, from)
		to[next[item->key >> shift & (DIGITS - 1)]++] = *item;
}

struct pidx_error *sort_keyed(vec_keyed *items, vec_keyed *spare)
{
	uint64_t varying = 0;
	bool sorted = true;

	for (size_t i = 1; i < items->count; i++) {
		varying |= items->at[i].key ^ items->at[0].key;
		sorted &= items->at[i - 1].key <= items->at[i].key;
	}
	if (sorted)
		return NULL;
	if (items->count <= FEW) {
		insertion_sort(items);
		return NULL;
	}
	spare->count = 0;
	TRY(vec_reserve(spare, items->count));
	spare->count = items->count;
	while (varying) {
		unsigned shift = (unsigned)__builtin_ctzll(varying);
		vec_keyed from = *items;

		sort_by_digit(&from, spare->at, shift);
		*items = *spare;
		*spare = from;
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
	}
	return NULL;
}
