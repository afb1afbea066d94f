/* Noting the files that gave names and those that were missed, for lookup/recipe.c. */
#include "build/profile.h"
#include "lookup/recipe.h"

#include <unistd.h>

enum {
	HOT_PERCENT = 1
};

struct noter {
	const struct profile *profile;
	struct draft *draft;
	char *folder; /* the current one; NULL if it is gone */
	VEC(struct index_awaited) files;
	struct text path;
};

static void noter_deinit(struct noter *noter)
{
	free(noter->folder);
	vec_deinit(&noter->files);
	text_deinit(&noter->path);
}

static struct pidx_error *note(struct noter *noter, enum awaited_role role, const char *path,
			       uint64_t stamp)
{
	struct index_awaited file = { .stamp = stamp, .role = role };

	if (path[0] != '/' && noter->folder)
		path = text_set(&noter->path, "%s/%s", noter->folder, path);
	TRY(text_check(&noter->path));
	TRY(strings_add(&noter->draft->strings, path, &file.path));
	return vec_push(&noter->files, file);
}

/* Each query looks at these, so a binary that lacks only lines must have samples worth it. */
static bool lacks_something(const struct profile *profile, uint32_t binary,
			    const struct object *object)
{
	const struct binary_facts *facts = &profile->frames->binaries.at[binary];

	if (facts->lacks_names || facts->lacks_split_units)
		return true;
	return object->files.best.file &&
	       (!object->files.runtime ||
		(!object->files.dwarf && !profile->inputs->options->no_lines &&
		 100 * facts->samples >= HOT_PERCENT * profile->resolved->samples));
}

/* Any later recording puts another copy of the code into perf's cache. */
static bool is_worth_awaiting(const struct object *object, const char *path)
{
	return !starts_with(path, "/proc/") &&
	       !(object->files.runtime && (ends_with(path, "/elf") || ends_with(path, "/vdso")));
}

static struct pidx_error *note_binary(struct noter *noter, uint32_t number)
{
	const struct profile *profile = noter->profile;
	const struct binary *binary = &profile->inputs->timeline.binaries.list.at[number];
	const struct object *object = &profile->inputs->objects->list.at[number].object;

	if (!binary_is_used(profile->frames, &profile->fields->variables, number) ||
	    binary->kind == BINARY_NOWHERE)
		return NULL;
	bool lacks = lacks_something(profile, number, object);

	vec_each(file, &object->log.files) {
		if (file->used && strcmp(file->path, "/proc/kallsyms") == 0)
			TRY(note(noter, AWAITED_KERNEL, file->path, recipe_kernel_stamp()));
		else if (file->used)
			TRY(note(noter, AWAITED_USED, file->path, file->stamp));
		else if (lacks && is_worth_awaiting(object, file->path))
			TRY(note(noter, AWAITED_MISSING, file->path, file->stamp));
	}
	/* The folder of the index changes with each build, so it cannot stand for what is in it. */
	for (size_t i = 0; lacks && i < profile->inputs->options->symbol_path_count; i++) {
		SCOPED_TEXT path = { 0 };

		text_set(&path, "%s/%s", profile->inputs->options->symbol_paths[i],
			 path_base(binary->path));
		if (!path_stamp(text_string(&path)))
			TRY(note(noter, AWAITED_MISSING, text_string(&path), 0));
	}
	return NULL;
}

/* As they are now, since the symbol cache may lie among them. */
static struct pidx_error *note_folders(struct noter *noter)
{
	const struct search_log *log = &noter->profile->inputs->finder->catalog.folders;
	SCOPED_TEXT name = { 0 };
	struct stat own = { 0 }, other;

	stat(path_folder(&name, noter->profile->inputs->output.bytes), &own);
	vec_each(folder, &log->files) {
		if (!stat(folder->path, &other) &&
		    (other.st_dev != own.st_dev || other.st_ino != own.st_ino))
			TRY(note(noter, AWAITED_MISSING, folder->path, path_stamp(folder->path)));
	}
	return NULL;
}

static struct pidx_error *note_options(struct noter *noter)
{
	const struct pidx_build_options *options = noter->profile->inputs->options;
	const char *const paths[] = { options->symfs, options->kallsyms, options->vmlinux,
				      options->buildid_dir };
	SCOPED_TEXT words = { 0 };

	recipe_spell_options(options, &words);
	if (words.size && noter->folder)
		TRY(note(noter, AWAITED_FOLDER, noter->folder, 0));
	for (size_t i = 0; i < COUNT_OF(paths); i++)
		if (paths[i])
			TRY(note(noter, AWAITED_OPTION, paths[i], 0));
	for (size_t i = 0; i < options->symbol_path_count; i++)
		TRY(note(noter, AWAITED_OPTION, options->symbol_paths[i], 0));
	return NULL;
}

struct pidx_error *awaited_write(const struct profile *profile, struct draft *draft)
{
	SCOPED(noter_deinit)
	struct noter noter = { .profile = profile, .draft = draft, .folder = getcwd(NULL, 0) };
	uint64_t unnamed = 0;

	TRY(note_options(&noter));
	for (uint32_t binary = 0; binary < profile->inputs->timeline.binaries.list.count; binary++)
		TRY(note_binary(&noter, binary));
	vec_each(facts, &profile->frames->binaries)
		unnamed += facts->unnamed_samples;
	/* A folder changes for many reasons. */
	if (unnamed && 100 * unnamed >= HOT_PERCENT * profile->resolved->samples)
		TRY(note_folders(&noter));
	return index_write_array(draft->writer, ARRAY_AWAITED, noter.files.at, noter.files.count);
}
