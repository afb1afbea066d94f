/* In a comparison, the base takes the names of today, so that rows, filters and stacks agree. */
#include "base/text.h"
#include "index/joiner.h"

enum {
	LONGEST_COMM = 15
};

/* The sources of a binary that have one name, but for their folder. */
struct source_name {
	struct {
		uint32_t binary, base_name;
	} key;
	uint32_t paths[2]; /* now and in the base; AMBIGUOUS if there are several */
};

#define AMBIGUOUS UINT32_MAX

struct pidx_error *join_find_renames(struct joiner *joiner)
{
	for (size_t part = 0; part < joiner->joined->part_count; part++) {
		joiner->part = &joiner->joined->parts[part];
		TRY(join_identify_functions(joiner));
		for (size_t i = 0; i < joiner->functions.count; i++) {
			const struct identity *function = &joiner->functions.at[i];
			bool unknown = joiner->part->index->tables.functions[i].unknown;

			TRY(renames_note(&joiner->renames, function,
					 unknown ? NULL
						 : strings_at(&joiner->strings, function->symbol),
					 joiner->part->is_base));
		}
	}
	return renames_decide(&joiner->renames);
}

static bool rest_has_thread(const struct joiner *joiner, uint32_t comm)
{
	for (uint32_t i = 0; i < joiner->firsts[ARRAY_THREADS]; i++)
		if (((const struct index_thread *)item_at(joiner, ARRAY_THREADS, i))->comm == comm)
			return true;
	return false;
}

/* A thread is mostly named after its program. */
static struct pidx_error *rename_threads(struct joiner *joiner, uint32_t before, uint32_t after)
{
	uint32_t *names[] = { &before, &after };
	SCOPED_TEXT comm = { 0 };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		TRY(strings_add(&joiner->strings,
				text_set(&comm, "%.*s", LONGEST_COMM,
					 strings_at(&joiner->strings, *names[i])),
				names[i]));
	bool follows = rest_has_thread(joiner, after) && !rest_has_thread(joiner, before);

	for (uint32_t i = joiner->firsts[ARRAY_THREADS];
	     follows && i < length_of(joiner, ARRAY_THREADS); i++) {
		struct index_thread *thread = item_at(joiner, ARRAY_THREADS, i);

		thread->comm = thread->comm == before ? after : thread->comm;
	}
	return text_check(&comm);
}

struct pidx_error *join_follow_renames(struct joiner *joiner)
{
	struct index_binary *binaries = item_at(joiner, ARRAY_BINARIES, 0);

	for (uint32_t i = joiner->firsts[ARRAY_BINARIES]; i < length_of(joiner, ARRAY_BINARIES);
	     i++) {
		uint32_t name = renames_apply(&joiner->renames, binaries[i].name);

		if (name != binaries[i].name)
			TRY(rename_threads(joiner, binaries[i].name, name));
		binaries[i].name = name;
	}
	return NULL;
}

/* Two builds are seldom made in one folder. */
struct pidx_error *join_follow_sources(struct joiner *joiner)
{
	const struct index_binary *binaries = item_at(joiner, ARRAY_BINARIES, 0);
	const struct index_function *functions = item_at(joiner, ARRAY_FUNCTIONS, 0);
	struct index_source *sources = item_at(joiner, ARRAY_SOURCES, 0);
	uint32_t first = joiner->firsts[ARRAY_SOURCES];
	SCOPED_DICT(struct source_name) names = { 0 };
	SCOPED(vec_deinit) vec_u32 name_of_source = { 0 };
	SCOPED(strings_deinit) struct strings base_names = { 0 };

	for (uint32_t i = 0; i < length_of(joiner, ARRAY_SOURCES); i++) {
		struct source_name
			wanted = { .key.binary =
					   binaries[functions[sources[i].function].binary].name },
			*name;

		TRY(strings_add(&base_names,
				path_base(strings_at(&joiner->strings, sources[i].file)),
				&wanted.key.base_name));
		TRY(dict_get(&names, &wanted.key, &name));
		uint32_t *path = &name->paths[i >= first];

		*path = !*path || *path == sources[i].file ? sources[i].file : AMBIGUOUS;
		TRY(vec_push(&name_of_source, (uint32_t)(name - names.at)));
	}
	for (uint32_t i = first; i < name_of_source.count; i++) {
		const uint32_t *paths = names.at[name_of_source.at[i]].paths;

		if (paths[0] && paths[0] != AMBIGUOUS && paths[1] != AMBIGUOUS)
			sources[i].file = paths[0];
	}
	return NULL;
}
