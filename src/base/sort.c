#include "base/sort.h"

#include "base/parallel.h"

enum {
	DIGIT_BITS = 11,
	DIGITS = 1 << DIGIT_BITS,
	FEW = 48,
	SMALLEST_SLICE = 1 << 14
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

/* One pass. Each slice of the items counts its digits, and then deals them out. */
struct pass {
	const vec_keyed *from;
	struct keyed *to;
	unsigned shift;
	size_t slices;
	size_t (*next)[DIGITS]; /* by slice */
};

static const struct keyed *slice_start(const struct pass *pass, size_t slice)
{
	return pass->from->at + (uint64_t)pass->from->count * slice / pass->slices;
}

static struct pidx_error *count_slice(void *context, unsigned worker, size_t slice)
{
	const struct pass pass = *(struct pass *)context;
	size_t *counts = memset(pass.next[slice], 0, sizeof(*pass.next));

	(void)worker;
	for (const struct keyed *item = slice_start(&pass, slice),
				*end = slice_start(&pass, slice + 1);
	     item < end; item++)
		counts[item->key >> pass.shift & (DIGITS - 1)]++;
	return NULL;
}

static struct pidx_error *deal_slice(void *context, unsigned worker, size_t slice)
{
	const struct pass pass = *(struct pass *)context;
	size_t *next = pass.next[slice];

	(void)worker;
	for (const struct keyed *item = slice_start(&pass, slice),
				*end = slice_start(&pass, slice + 1);
	     item < end; item++)
		pass.to[next[item->key >> pass.shift & (DIGITS - 1)]++] = *item;
	return NULL;
}

static inline void turn_counts_into_places(size_t (*next)[DIGITS], size_t slices)
{
	for (size_t digit = 0, start = 0; digit < DIGITS; digit++) {
		for (size_t slice = 0; slice < slices; slice++) {
			size_t count = next[slice][digit];

			next[slice][digit] = start;
			start += count;
		}
	}
}

static struct pidx_error *sort_by_digits(struct jobs jobs, uint64_t varying, vec_keyed *items,
					 vec_keyed *spare)
{
	size_t own[DIGITS], slices = jobs_at_most(jobs, items->count / SMALLEST_SLICE).count;
	SCOPED(release_memory) size_t *shared = slices > 1 ? calloc(slices, sizeof(own)) : NULL;
	struct pass pass = { items, .slices = shared ? slices : 1,
			     .next = (void *)(shared ? shared : own) };

	spare->count = 0;
	TRY(vec_reserve(spare, items->count));
	spare->count = items->count;
	for (; varying; varying &= ~((uint64_t)(DIGITS - 1) << pass.shift)) {
		vec_keyed from = *items;

		pass.to = spare->at;
		pass.shift = (unsigned)__builtin_ctzll(varying);
		TRY(parallel_for(jobs, pass.slices, count_slice, &pass));
		if (pass.slices == 1) /* compiled apart, since it is much of a short sort */
			turn_counts_into_places(pass.next, 1);
		else
			turn_counts_into_places(pass.next, pass.slices);
		TRY(parallel_for(jobs, pass.slices, deal_slice, &pass));
		*items = *spare;
		*spare = from;
	}
	return NULL;
}

struct pidx_error *sort_keyed_with(struct jobs jobs, vec_keyed *items, vec_keyed *spare)
{
	uint64_t varying = 0;
	bool sorted = true;

	for (size_t i = 1; i < items->count; i++) {
		varying |= items->at[i].key ^ items->at[0].key;
		sorted &= items->at[i - 1].key <= items->at[i].key;
	}
	if (sorted)
		return NULL;
	if (items->count > FEW)
		return sort_by_digits(jobs, varying, items, spare);
	insertion_sort(items);
	return NULL;
}
