#include "index/renames.h"

void renames_deinit(struct renames *renames)
{
	dict_deinit(&renames->names);
	dict_deinit(&renames->shared);
}

struct pidx_error *renames_note(struct renames *renames, uint32_t name, uint32_t build_id,
				uint32_t functions, bool in_base)
{
	struct binary_name *known;

	TRY(dict_get(&renames->names, &name, &known));
	known->build_id = build_id;
	known->functions = functions > known->functions ? functions : known->functions;
	*(in_base ? &known->in_base : &known->in_rest) = true;
	return NULL;
}

bool renames_is_one_sided(const struct renames *renames, uint32_t name)
{
	const struct binary_name *known = dict_find(&renames->names, &name);

	return known && known->in_base != known->in_rest;
}

struct pidx_error *renames_add_shared(struct renames *renames, uint32_t before, uint32_t after)
{
	struct shared_functions wanted = { .key = { before, after } }, *shared;

	TRY(dict_get(&renames->shared, &wanted.key, &shared));
	shared->count++;
	return NULL;
}

static void pair(struct binary_name *before, struct binary_name *after)
{
	if (before->in_rest || before->is_taken || after->in_base || after->is_taken)
		return;
	before->renamed_to = after->key;
	before->is_taken = after->is_taken = true;
}

void renames_decide(struct renames *renames)
{
	vec_each(before, &renames->names)
		for (size_t i = 0; !before->in_rest && before->build_id && i < renames->names.count;
		     i++)
			if (renames->names.at[i].build_id == before->build_id)
				pair(before, &renames->names.at[i]);
	vec_each(shared, &renames->shared) {
		struct binary_name *before = dict_find(&renames->names, &shared->key.before),
				   *after = dict_find(&renames->names, &shared->key.after);

		if (before && after &&
		    (shared->count > before->functions / 3 || shared->count > after->functions / 3))
			pair(before, after);
	}
}

uint32_t renames_apply(const struct renames *renames, uint32_t name)
{
	const struct binary_name *known = dict_find(&renames->names, &name);

	return known && known->renamed_to ? known->renamed_to : name;
}
