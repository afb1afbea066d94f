#include "lookup/recipe.h"

#include "base/file.h"
#include "base/hash.h"
#include "index/reader.h"

#include <sys/utsname.h>

static void add_option(struct text *words, const char *option, const char *value)
{
	if (!value)
		return;
	text_printf(words, " %s ", option);
	text_shell_word(words, value);
}

void recipe_spell_options(const struct pidx_build_options *options, struct text *words)
{
	add_option(words, "--symfs", options->symfs);
	add_option(words, "--kallsyms", options->kallsyms);
	add_option(words, "--vmlinux", options->vmlinux);
	add_option(words, "--buildid-dir", options->buildid_dir);
	for (size_t i = 0; i < options->symbol_path_count; i++)
		add_option(words, "--symbol-path", options->symbol_paths[i]);
	for (size_t i = 0; i < options->map_adjustment_count; i++)
		add_option(words, "--map-adjust", options->map_adjustments[i]);
	text_puts(words, options->debuginfod ? " --debuginfod" : "");
	text_puts(words, options->no_lines ? " --no-lines" : "");
	text_puts(words, options->no_branches ? " --no-branches" : "");
	text_puts(words,
		  options->unwinder == PIDX_UNWINDER_LIBUNWIND ? " --unwinder libunwind" : "");
}

uint64_t recipe_kernel_stamp(void)
{
	struct utsname here = { 0 };

	uname(&here);
	return XXH3_64bits_withSeed(here.release, strlen(here.release),
				    XXH3_64bits(here.version, strlen(here.version)));
}

static bool is_current_folder(const char *path)
{
	struct stat folder, current;

	return !stat(path, &folder) && !stat(".", &current) && folder.st_dev == current.st_dev &&
	       folder.st_ino == current.st_ino;
}

static bool has_changed(const struct index_awaited *file, const char *path)
{
	if (file->role == AWAITED_KERNEL)
		return recipe_kernel_stamp() != file->stamp;
	if (file->role == AWAITED_USED)
		return path_stamp(path) != file->stamp;
	return (file->role == AWAITED_OPTION || file->role == AWAITED_FOLDER) && !path_stamp(path);
}

struct pidx_error *recipe_check(struct pidx_index *index, struct recipe *out)
{
	bool from_stream = strcmp(index_string(index, index->summary.source_path), "-") == 0;

	*out = (struct recipe){ 0 };
	TRY(index_load(index, INDEX_NEEDS(AWAITED)));
	const struct index_awaited *files = index->tables.awaited;
	size_t count = index_count(index, ARRAY_AWAITED);

	for (size_t i = 0; i < count; i++) {
		const char *path = index_string(index, files[i].path);

		if (files[i].role == AWAITED_FOLDER && !is_current_folder(path))
			out->folder = path;
		if (files[i].role != AWAITED_MISSING || out->turned_up || from_stream)
			continue;
		uint64_t stamp = path_stamp(path);

		out->turned_up = stamp && stamp != files[i].stamp ? path : NULL;
	}
	for (size_t i = 0; out->turned_up && !out->changed && i < count; i++)
		if (has_changed(&files[i], index_string(index, files[i].path)))
			out->changed = index_string(index, files[i].path);
	return NULL;
}
