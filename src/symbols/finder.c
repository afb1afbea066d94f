#include "symbols/finder.h"

#include "symbols/cache.h"
#include "symbols/root.h"

#include <sys/utsname.h>

static struct pidx_error *check_folder(const char *option, const char *path)
{
	struct stat status;

	if (path && stat(path, &status))
		return error_system("%s %s", option, path);
	return path && !S_ISDIR(status.st_mode) ? error_new("%s %s: not a folder", option, path)
						: NULL;
}

static struct pidx_error *check_kernel_files(struct finder *finder)
{
	const struct pidx_build_options *options = finder->options;
	const struct kallsyms_file *kallsyms;
	SCOPED_ELF *vmlinux = NULL;

	if (options->vmlinux)
		TRY(error_in(elf_file_open(&(struct place){ .path = options->vmlinux }, &vmlinux),
			     "--vmlinux"));
	if (!options->kallsyms)
		return NULL;
	TRY(finder_kallsyms(finder, &(struct place){ .path = options->kallsyms }, &kallsyms));
	return kallsyms->problem ? error_new("--kallsyms: %s", kallsyms->problem) : NULL;
}

struct pidx_error *finder_init(struct finder *finder, const struct pidx_build_options *options,
			       const char *scratch_beside)
{
	finder->options = options;
	pthread_mutex_init(&finder->lock, NULL);
	pthread_mutex_init(&finder->decoder_lock, NULL);
	pthread_mutex_init(&finder->catalog.lock, NULL);
	elf_version(EV_CURRENT);
	TRY(check_folder("--symfs", options->symfs));
	TRY(check_folder("--buildid-dir", options->buildid_dir));
	if (!options->no_cache)
		path_of_cache(&finder->cache_folder);
	TRY(text_check(&finder->cache_folder));
	TRY(check_kernel_files(finder));
	for (size_t i = 0; i < options->symbol_path_count; i++)
		TRY(error_in(
			catalog_add(&finder->catalog, options->symbol_paths[i], scratch_beside),
			"--symbol-path"));
	if (options->debuginfod)
		TRY(debuginfod_create(&finder->debuginfod));
	return NULL;
}

struct pidx_error *finder_kernel_id(const struct finder *finder, const char *root,
				    struct build_id *id)
{
	SCOPED_TEXT path = { 0 }, notes = { 0 };
	SCOPED_FD fd = -1;

	TRY(root_resolve(root, "/sys/kernel/notes", &path));
	TRY(file_open_regular(path.bytes, &fd));
	TRY(file_read_all(path.bytes, &notes));
	*id = build_id_from_notes(cursor_over((struct bytes){ (uint8_t *)notes.bytes, notes.size },
					      finder->recording->events.swap),
				  4);
	return NULL;
}

static bool has_kernel_id(const struct recording *recording, const struct build_id *id)
{
	vec_each(listed, &recording->build_ids)
		if (listed->in_kernel && build_id_equal(&listed->id, id))
			return true;
	vec_each(file, &recording->sideband.files)
		if (file->key.in_kernel && build_id_equal(&file->key.build_id, id))
			return true;
	return false;
}

struct pidx_error *finder_meet(struct finder *finder, const struct recording *recording,
			       const struct binaries *binaries)
{
	struct utsname here = { 0 };
	struct build_id running = { 0 };

	uname(&here);
	finder->recording = recording;
	finder->binaries = binaries;
	finder->arch = arch_of_uname(recording->arch);
	finder->same_host = strcmp(here.nodename, recording->hostname) == 0;
	finder->dates = dates_of(recording, finder->same_host);
	TRY(error_forgive(finder_kernel_id(finder, NULL, &running)));
	if (running.size && has_kernel_id(recording, &running))
		finder->running_kernel = KERNEL_SAME_BUILD;
	else if (strcmp(here.release, recording->os_release) == 0 &&
		 strcmp(here.machine, recording->arch) == 0)
		finder->running_kernel = KERNEL_SAME_RELEASE;
	return NULL;
}

void finder_deinit(struct finder *finder)
{
	if (finder->cache_grew)
		pidx_error_free(cache_trim(finder->cache_folder.bytes));
	for (struct kallsyms_file *file = finder->kallsyms_files; file; file = file->next)
		kallsyms_deinit(&file->list);
	catalog_deinit(&finder->catalog);
	debuginfod_destroy(finder->debuginfod);
	text_deinit(&finder->cache_folder);
	arena_deinit(&finder->arena);
}

struct pidx_error *finder_kallsyms(struct finder *finder, const struct place *place,
				   const struct kallsyms_file **out)
{
	SCOPED_LOCK(&finder->lock);
	struct kallsyms_file *file;

	for (*out = finder->kallsyms_files; *out; *out = (*out)->next)
		if (strcmp((*out)->path, place->path) == 0)
			return NULL;
	TRY(arena_new(&finder->arena, &file, 1));
	TRY(arena_printf(&finder->arena, &file->path, "%s", place->path));
	file->next = finder->kallsyms_files;
	*out = finder->kallsyms_files = file;

	struct pidx_error *error =
		kallsyms_read(place, finder->cache_folder.size ? finder->cache_folder.bytes : NULL,
			      &finder->cache_grew, &file->list);
	if (!error)
		return NULL;
	file->problem = arena_copy(&finder->arena, pidx_error_message(error),
				   strlen(pidx_error_message(error)));
	TRY(error_forgive(error));
	return file->problem ? NULL : error_no_memory();
}

/* A path within a build-id cache. */
static struct pidx_error *in_cache(const struct finder *finder, unsigned which, const char *within,
				   struct text *out)
{
	const struct pidx_build_options *options = finder->options;
	const char *home = options->symfs ? "" : getenv("HOME");
	SCOPED_TEXT path = { 0 };

	out->size = 0;
	if (options->buildid_dir && which == 0) {
		text_set(out, "%s%s", options->buildid_dir, within);
		return text_check(out);
	}
	/* --buildid-dir takes the place of ~/.debug, but not of the one that came with the root. */
	if (!home || which != (options->buildid_dir && options->symfs))
		return NULL;
	text_set(&path, "%s/.debug%s", home, within);
	return error_forgive(root_resolve(options->symfs, text_string(&path), out));
}

struct pidx_error *finder_cache_folder(const struct finder *finder, unsigned which,
				       struct text *out)
{
	return in_cache(finder, which, "", out);
}

struct pidx_error *finder_cache_path(const struct finder *finder, unsigned which,
				     const struct build_id *id, const char *file, struct text *out)
{
	struct build_id_text text = build_id_text(id);
	SCOPED_TEXT within = { 0 };

	return in_cache(finder, which,
			text_set(&within, "/.build-id/%.2s/%s%s", text.hex, text.hex + 2, file),
			out);
}
