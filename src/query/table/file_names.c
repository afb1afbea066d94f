#include "query/table/file_names.h"

#include "base/path_tails.h"
#include "base/text.h"
#include "query/report.h"

struct pidx_error *file_names_init(file_names *names, struct pidx_index *index)
{
	SCOPED(vec_deinit) listed_paths paths = { 0 };
	struct file_name *name;

	TRY(index_load(index, INDEX_NEEDS(SOURCES)));
	for (size_t i = 1; i < index_count(index, ARRAY_SOURCES); i++)
		if (index->tables.sources[i].file != index->tables.sources[i - 1].file)
			TRY(dict_get(names, &index->tables.sources[i].file, &name));
	vec_each(each, names)
		TRY(vec_push(&paths,
			     (struct listed_path){ .path = index_string(index, each->key) }));
	TRY(paths_shorten(&paths));
	for (size_t i = 0; i < paths.count; i++)
		names->at[i].name = paths.at[i].tail;
	return NULL;
}

const char *report_file_name(const struct pidx_report *public, const char *path)
{
	const struct report *report = (const struct report *)public;
	uint32_t offset = (uint32_t)((uintptr_t)path - (uintptr_t)report->index->tables.strings);
	const struct file_name *found = dict_find(&report->file_names, &offset);

	return found ? found->name : path_base(path);
}

const char *pidx_report_file_name(const struct pidx_report *report, const char *path)
{
	return report_file_name(report, path);
}
