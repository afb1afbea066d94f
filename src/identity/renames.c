#include "identity/renames.h"

#include "base/sort.h"
#include "base/text.h"

enum {
	TELLING = 1000,	   /* the weight of a function that not every program has */
	MOST_HOLDERS = 100 /* of one function, beyond which it tells nothing */
};

struct pairing {
	struct {
		uint32_t before, after;
	} key;
	uint64_t shared;
};

typedef DICT(struct pairing) pairings;

void renames_deinit(struct renames *renames)
{
	dict_deinit(&renames->names);
	dict_deinit(&renames->functions);
}

struct pidx_error *renames_note(struct renames *renames, const struct identity *function,
				const char *symbol, bool is_jit, bool in_base)
{
	struct function_of_binary wanted = { .key = { function->binary, function->stem } }, *noted;
	struct binary_name *name;

	TRY(dict_get(&renames->names, &function->binary, &name));
	name->build_id = function->build_id;
	name->is_jit = is_jit;
	*(in_base ? &name->in_base : &name->in_rest) = true;
	if (!symbol || function->inlined || ends_with(symbol, "@plt") ||
	    strcmp(symbol, "_start") == 0)
		return NULL;
	TRY(dict_get(&renames->functions, &wanted.key, &noted));
	name->weight -= noted->weight;
	name->weight += noted->weight = strcmp(symbol, "main") == 0 ? 1 : TELLING;
	return NULL;
}

static struct binary_name *name_of(const struct renames *renames, uint32_t binary)
{
	return dict_find(&renames->names, &binary);
}

static void pair(struct binary_name *before, struct binary_name *after)
{
	if (before->in_rest || before->is_taken || after->in_base || after->is_taken)
		return;
	before->renamed_to = after->key;
	before->is_taken = after->is_taken = true;
}

/* `holders` have one function, and their values are its numbers in the renames. */
static struct pidx_error *count_shared(const struct renames *renames, const struct keyed *holders,
				       size_t count, pairings *all)
{
	for (size_t i = 0; count <= MOST_HOLDERS && i < count * count; i++) {
		const struct function_of_binary
			*before = &renames->functions.at[holders[i / count].value],
			*after = &renames->functions.at[holders[i % count].value];
		struct pairing wanted = { .key = { before->key.binary, after->key.binary } },
			       *pairing;

		if (!name_of(renames, wanted.key.before)->in_base ||
		    !name_of(renames, wanted.key.after)->in_rest)
			continue;
		TRY(dict_get(all, &wanted.key, &pairing));
		pairing->shared += before->weight;
	}
	return NULL;
}

static struct pidx_error *find_pairings(const struct renames *renames, pairings *all)
{
	SCOPED(vec_deinit) vec_keyed by_stem = { 0 }, spare = { 0 };

	for (size_t i = 0; i < renames->functions.count; i++) {
		const struct binary_name *name =
			name_of(renames, renames->functions.at[i].key.binary);

		if (name->in_base != name->in_rest)
			TRY(vec_push(&by_stem,
				     (struct keyed){ renames->functions.at[i].key.stem, i }));
	}
	TRY(sort_keyed(&by_stem, &spare));
	for (size_t first = 0, count; first < by_stem.count; first += count) {
		count = COUNT_BEFORE(by_stem.at + first, by_stem.count - first, item,
				     item->key == by_stem.at[first].key);
		TRY(count_shared(renames, by_stem.at + first, count, all));
	}
	return NULL;
}

static int compare_pairings(const void *first, const void *second)
{
	const struct pairing *a = first, *b = second;

	return a->shared != b->shared		? COMPARE(b->shared, a->shared)
	       : a->key.before != b->key.before ? COMPARE(a->key.before, b->key.before)
						: COMPARE(a->key.after, b->key.after);
}

struct pidx_error *renames_decide(struct renames *renames)
{
	SCOPED(dict_deinit) pairings all = { 0 };

	vec_each(before, &renames->names)
		for (size_t i = 0; !before->in_rest && before->build_id && i < renames->names.count;
		     i++)
			if (renames->names.at[i].build_id == before->build_id)
				pair(before, &renames->names.at[i]);
	TRY(find_pairings(renames, &all));
	vec_sort(&all, compare_pairings);
	vec_each(pairing, &all) {
		struct binary_name *before = name_of(renames, pairing->key.before),
				   *after = name_of(renames, pairing->key.after);
		uint64_t less = before->weight < after->weight ? before->weight : after->weight;

		if ((3 * pairing->shared > less || (before->is_jit && after->is_jit)) &&
		    (pairing->shared >= TELLING || before->weight == after->weight))
			pair(before, after);
	}
	return NULL;
}

uint32_t renames_apply(const struct renames *renames, uint32_t name)
{
	const struct binary_name *known = name_of(renames, name);

	return known && known->renamed_to ? known->renamed_to : name;
}
