#include "query/model/file_names.h"

#include "base/path_tails.h"
#include "base/text.h"

#include <inttypes.h>

struct pidx_error *file_names_load(struct file_names *names)
{
	struct pidx_index *index = names->index;
	SCOPED(vec_deinit) listed_paths paths = { 0 };
	struct file_name *name;

	if (names->files.count)
		return NULL;
	TRY(index_load(index, INDEX_NEEDS(SOURCES)));
	for (size_t i = 1; i < index_count(index, ARRAY_SOURCES); i++)
		if (index->tables.sources[i].file != index->tables.sources[i - 1].file)
			TRY(dict_get(&names->files, &index->tables.sources[i].file, &name));
	vec_each(each, &names->files)
		TRY(vec_push(&paths,
			     (struct listed_path){ .path = index_string(index, each->key) }));
	TRY(paths_shorten(&paths));
	for (size_t i = 0; i < paths.count; i++)
		names->files.at[i].name = paths.at[i].tail;
	return NULL;
}

void file_names_deinit(struct file_names *names)
{
	dict_deinit(&names->files);
	dict_deinit(&names->lines);
	arena_deinit(&names->arena);
}

const char *file_names_find(const struct file_names *names, const char *path)
{
	uint32_t offset = (uint32_t)((uintptr_t)path - (uintptr_t)names->index->tables.strings);
	const struct file_name *found = dict_find(&names->files, &offset);

	return !*path ? "??" : found ? found->name : path_base(path);
}

struct pidx_error *file_names_line(struct file_names *names, uint32_t file, uint32_t line,
				   const char **out)
{
	struct line_name wanted = { .key = { file, line } }, *found;
	SCOPED_LOCK(&names->lock);

	TRY(dict_get(&names->lines, &wanted.key, &found));
	if (!found->name)
		TRY(arena_printf(&names->arena, &found->name, "%s:%" PRIu32,
				 file_names_find(names, index_string(names->index, file)), line));
	*out = found->name;
	return NULL;
}
