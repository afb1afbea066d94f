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
	pthread_mutex_init(&finder->catalog.lock, NULL);
	elf_version(EV_CURRENT);
	TRY(check_folder("--symfs", options->symfs));
	TRY(check_folder("--buildid-dir", options->buildid_dir));
	TRY(check_kernel_files(finder));
	for (size_t i = 0; i < options->symbol_path_count; i++)
		TRY(error_in(
			catalog_add(&finder->catalog, options->symbol_paths[i], scratch_beside),
			"--symbol-path"));
	if (options->debuginfod)
		TRY(debuginfod_create(&finder->debuginfod));
	if (!options->no_cache)
		path_of_cache(&finder->cache_folder);
	return text_check(&finder->cache_folder);
}

void finder_meet(struct finder *finder, const struct recording *recording,
		 const struct binaries *binaries)
{
	struct utsname here = { 0 };

	uname(&here);
	finder->recording = recording;
	finder->binaries = binaries;
	finder->arch = arch_of_uname(recording->arch);
	finder->same_host = strcmp(here.nodename, recording->hostname) == 0;
	finder->same_kernel = strcmp(here.release, recording->os_release) == 0 &&
			      strcmp(here.machine, recording->arch) == 0;
	vec_each(change, &recording->sideband.changes)
		if (change->moment.time > finder->last_change)
			finder->last_change = change->moment.time;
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

	struct pidx_error *error = kallsyms_read(place, &file->list);
	if (!error)
		return NULL;
	file->problem = arena_copy(&finder->arena, pidx_error_message(error),
				   strlen(pidx_error_message(error)));
	TRY(error_forgive(error));
	return file->problem ? NULL : error_no_memory();
}

struct pidx_error *finder_cache_path(const struct finder *finder, unsigned which,
				     const struct build_id *id, const char *file, struct text *out)
{
	const struct pidx_build_options *options = finder->options;
	const char *home = options->symfs ? "" : getenv("HOME");
	struct build_id_text text = build_id_text(id);
	SCOPED_TEXT path = { 0 };

	out->size = 0;
	if (options->buildid_dir && which == 0) {
		text_set(out, "%s/.build-id/%.2s/%s%s", options->buildid_dir, text.hex,
			 text.hex + 2, file);
		return text_check(out);
	}
	/* --buildid-dir takes the place of ~/.debug, but not of the one that came with the root. */
	if (!home || which != (options->buildid_dir && options->symfs))
		return NULL;
	text_set(&path, "%s/.debug/.build-id/%.2s/%s%s", home, text.hex, text.hex + 2, file);
	return error_forgive(root_resolve(options->symfs, text_string(&path), out));
}

void search_log_deinit(struct search_log *log)
{
	text_deinit(&log->source);
	text_deinit(&log->tried);
	text_deinit(&log->warning);
}

void search_log_tried(struct search_log *log, const char *format, ...)
{
	SCOPED_TEXT line = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&line, format, arguments);
	va_end(arguments);
	text_escape(&log->tried, text_string(&line), ESCAPE_TERMINAL);
	text_putc(&log->tried, '\n');
}

void search_log_refuse(struct search_log *log, const char *path, const char *format, ...)
{
	SCOPED_TEXT reason = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&reason, format, arguments);
	va_end(arguments);
	search_log_tried(log, "%s: %s", path, text_string(&reason));
	if (log->trust == TRUST_NOT_FOUND)
		log->trust = TRUST_REFUSED;
}

struct pidx_error *search_log_error(struct search_log *log, struct pidx_error *error)
{
	if (error)
		search_log_tried(log, "%s", pidx_error_message(error));
	return error_forgive(error);
}
