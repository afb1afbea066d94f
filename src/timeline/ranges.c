/* A treap: ordered by address, and a heap by random priority. Changes copy the path they take. */
#include "timeline/ranges.h"

#include "base/hash.h"

static struct pidx_error *copy(struct arena *arena, const struct range *range, struct range **out)
{
	TRY(arena_new(arena, out, 1));
	**out = *range;
	return NULL;
}

/* What lies below an address. A range across it is cut. */
static struct pidx_error *keep_below(struct arena *arena, const struct range *root, uint64_t limit,
				     const struct range **out)
{
	for (*out = NULL; root;) {
		struct range *kept;

		if (root->start >= limit) {
			root = root->lower;
			continue;
		}
		TRY(copy(arena, root, &kept));
		kept->end = root->end < limit ? root->end : limit;
		kept->higher = NULL;
		*out = kept;
		out = &kept->higher;
		root = root->higher;
	}
	return NULL;
}

/* What lies above an address that no range crosses. */
static struct pidx_error *keep_from(struct arena *arena, const struct range *root, uint64_t limit,
				    const struct range **out)
{
	for (*out = NULL; root;) {
		struct range *kept;

		if (root->end <= limit) {
			root = root->higher;
			continue;
		}
		TRY(copy(arena, root, &kept));
		kept->lower = NULL;
		*out = kept;
		out = &kept->lower;
		root = root->lower;
	}
	return NULL;
}

/* All of `low` lies below all of `high`. Their facing edges are fresh copies, and are changed. */
static const struct range *join(const struct range *low, const struct range *high)
{
	const struct range *root, **link = &root;

	while (low && high) {
		if (low->priority > high->priority) {
			*link = low;
			link = &((struct range *)low)->higher;
			low = low->higher;
		} else {
			*link = high;
			link = &((struct range *)high)->lower;
			high = high->lower;
		}
	}
	*link = low ? low : high;
	return root;
}

static struct pidx_error *make(struct arena *arena, uint64_t start, uint64_t end, uint32_t value,
			       struct range **out)
{
	TRY(arena_new(arena, out, 1));
	/* Drawn from the node's address, which a recording cannot choose. */
	**out = (struct range){ start, end, value, (uint32_t)XXH3_64bits(out, sizeof(*out)),
				NULL,  NULL };
	return NULL;
}

struct pidx_error *ranges_put(struct arena *arena, const struct range **root, uint64_t start,
			      uint64_t end, uint32_t value)
{
	const struct range *across = ranges_find(*root, end), *low, *high;
	struct range *added, *remainder = NULL;

	if (start >= end)
		return NULL;
	TRY(make(arena, start, end, value, &added));
	/* A remainder is a new node: pieces that shared one priority would form a list. */
	if (across && across->start < end)
		TRY(make(arena, end, across->end, across->value, &remainder));
	TRY(keep_below(arena, *root, start, &low));
	TRY(keep_from(arena, *root, remainder ? remainder->end : end, &high));
	*root = join(join(low, added), join(remainder, high));
	return NULL;
}
