/* In a comparison, the base takes the names of today, so that rows, filters and stacks agree. */
#include "base/path_tails.h"
#include "base/text.h"
#include "join/joiner.h"

enum {
	LONGEST_COMM = 15
};

struct source_file {
	struct {
		uint32_t binary, path, in_base;
	} key;
};

struct pidx_error *join_gather_injected(struct joiner *joiner, struct index_binary *binary)
{
	const char *name = strings_at(&joiner->strings, binary->name);
	SCOPED_TEXT process = { 0 };

	if (!joiner->joined->compares || !starts_with(name, "jitted-") || !ends_with(name, ".so"))
		return NULL;
	name += strlen("jitted-");
	text_printf(&process, "[JIT] tid %.*s", (int)strcspn(name, "-."), name);
	TRY(text_check(&process));
	binary->build_id = 0;
	TRY(strings_add(&joiner->strings, text_string(&process), &binary->name));
	binary->path = binary->name;
	return NULL;
}

static struct pidx_error *find_script_moves(struct joiner *joiner)
{
	const struct pidx_index *joined = joiner->joined;

	for (const struct index_part *part = joined->parts;
	     part < joined->parts + joined->part_count; part++)
		for (size_t i = 0; i < index_count(part->index, ARRAY_FUNCTIONS); i++)
			TRY(script_moves_note(
				&joiner->moves,
				index_string(
					part->index,
					part->index->tables.functions[i].names[PIDX_DEMANGLE_NONE]),
				part->is_base));
	return script_moves_decide(&joiner->moves);
}

struct pidx_error *join_find_renames(struct joiner *joiner)
{
	TRY(find_script_moves(joiner));
	for (size_t part = 0; part < joiner->joined->part_count; part++) {
		joiner->part = &joiner->joined->parts[part];
		TRY(join_identify_functions(joiner));
		for (size_t i = 0; i < joiner->functions.count; i++) {
			const struct identity *function = &joiner->functions.at[i];
			bool unknown = joiner->part->index->tables.functions[i].unknown;

			TRY(renames_note(
				&joiner->renames, function,
				unknown ? NULL : strings_at(&joiner->strings, function->symbol),
				joiner_is_jit(joiner, function->binary), joiner->part->is_base));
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
	SCOPED_DICT(struct source_file) files = { 0 };
	SCOPED(vec_deinit) vec_u32 file_of_source = { 0 };
	SCOPED(vec_deinit) listed_paths paths = { 0 };

	for (uint32_t i = 0; i < length_of(joiner, ARRAY_SOURCES); i++) {
		struct source_file wanted = { { binaries[functions[sources[i].function].binary]
							.name,
						sources[i].file, i >= first } },
				   *file;

		TRY(dict_get(&files, &wanted.key, &file));
		TRY(vec_push(&file_of_source, (uint32_t)(file - files.at)));
	}
	vec_each(file, &files)
		TRY(vec_push(&paths, (struct listed_path){
					     .path = strings_at(&joiner->strings, file->key.path),
					     .group = file->key.binary,
					     .in_base = file->key.in_base }));
	TRY(paths_pair(&paths));
	for (uint32_t i = first; paths.count && i < file_of_source.count; i++) {
		const struct listed_path *partner = paths.at[file_of_source.at[i]].partner;

		if (partner)
			sources[i].file = files.at[partner - paths.at].key.path;
	}
	return NULL;
}
