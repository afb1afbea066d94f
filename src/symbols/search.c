#include "symbols/search.h"

#include "symbols/root.h"
#include "symbols/standing.h"
#include "symbols/zip_member.h"

#include <glob.h>
#include <inttypes.h>
#include <link.h>
#include <lzma.h>
#include <sys/auxv.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"
#define DELETED " (deleted)"
#define MEMBER_MARK "!/" /* simpleperf's, between an APK and its member */

struct pidx_error *search_begin(struct search *search)
{
	const char *path = search->binary->path;

	text_set(&search->path, "%.*s",
		 (int)(strlen(path) - (ends_with(path, DELETED) ? strlen(DELETED) : 0)), path);
	return text_check(&search->path);
}

void search_deinit(struct search *search)
{
	vec_each(one, &search->found)
		elf_file_close(one->file);
	vec_deinit(&search->found);
	text_deinit(&search->path);
	text_deinit(&search->root);
	text_deinit(&search->scratch);
	vec_deinit(&search->matches);
}

static struct pidx_error *add(struct search *search, struct candidate one)
{
	struct pidx_error *error = vec_push(&search->found, one);

	if (error)
		elf_file_close(one.file);
	return error;
}

static struct pidx_error *open_file(const struct search *search, const struct place *place,
				    struct elf_file **file)
{
	const char *mark = place->member ? NULL : strstr(place->path, MEMBER_MARK);
	SCOPED_TEXT zip = { 0 };

	if (mark && access(place->path, F_OK) != 0) {
		text_set(&zip, "%.*s", (int)(mark - place->path), place->path);
		return zip_open_named(&(struct place){ .path = text_string(&zip) },
				      mark + strlen(MEMBER_MARK), file);
	}
	struct pidx_error *error = elf_file_open(place, file);

	if (!error || search->binary->kind != BINARY_FILE || !search->binary->file_offset)
		return error;
	TRY(error_forgive(error));
	return zip_open_at(place, search->binary->file_offset, file);
}

static struct pidx_error *try_place(struct search *search, const struct place *place,
				    struct candidate one)
{
	if (!place->member)
		search_log_note_file(search->log, place->path);
	TRY(search_log_error(search->log, open_file(search, place, &one.file)));
	return one.file ? add(search, one) : NULL;
}

struct pidx_error *search_here(struct search *search, const char *path, enum lead lead)
{
	return try_place(search, &(struct place){ .path = path },
			 (struct candidate){ .lead = lead });
}

static bool has_mapped_number(const struct search *search, const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && search->binary->file.inode &&
	       (uint32_t)status.st_ino == (uint32_t)search->binary->file.inode;
}

static struct pidx_error *try_under(struct search *search, const char *root, const char *path,
				    enum lead lead)
{
	struct pidx_error *error = root_resolve(root, path, &search->scratch);

	/* The very file that was mapped is right, whoever owns it. */
	if (!error && !root && !has_mapped_number(search, path))
		error = path_check_owners(path, search->finder->recording->status.st_uid);
	if (error && !root)
		search_log_note_file(search->log, path);
	return error ? search_log_error(search->log, error)
		     : search_here(search, search->scratch.bytes, lead);
}

struct pidx_error *search_origin(struct search *search, enum lead lead, const char *format, ...)
{
	SCOPED_TEXT path = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&path, format, arguments);
	va_end(arguments);
	if (search->root.size)
		TRY(try_under(search, search->root.bytes, text_string(&path), lead));
	return try_under(search, search->finder->options->symfs, text_string(&path), lead);
}

static struct pidx_error *try_build_id_caches(struct search *search, const struct build_id *id)
{
	/* Old caches keep the file itself where newer ones keep a folder. */
	const char *const files[] = { search->binary->kind == BINARY_VDSO ? "/vdso" : "/elf",
				      "/debug", "" };
	struct stat status;

	for (unsigned which = 0; which < 2; which++) {
		for (size_t i = 0; i < COUNT_OF(files); i++) {
			TRY(finder_cache_path(search->finder, which, id, files[i],
					      &search->scratch));
			if (search->scratch.size &&
			    (i == 0 || (stat(search->scratch.bytes, &status) == 0 &&
					S_ISREG(status.st_mode))))
				TRY(search_here(search, search->scratch.bytes,
						i == 1 ? LEAD_BUILD_ID : LEAD_CACHE));
		}
	}
	return NULL;
}

static struct pidx_error *try_catalog_by_id(struct search *search, const struct build_id *id,
					    bool hinted)
{
	TRY(catalog_by_id(&search->finder->catalog, id, path_base(search->path.bytes), hinted,
			  &search->matches));
	vec_each(match, &search->matches)
		if ((*match)->is_elf)
			TRY(try_place(search, &(*match)->place,
				      (struct candidate){ .lead = LEAD_BUILD_ID, .by_id = true }));
	return NULL;
}

static struct pidx_error *try_catalog_by_name(struct search *search, const char *path,
					      enum lead lead)
{
	TRY(catalog_by_name(&search->finder->catalog, path, &search->matches));
	vec_each(match, &search->matches)
		TRY(try_place(search, &(*match)->place,
			      (struct candidate){ .lead = lead, .by_name = true }));
	return NULL;
}

struct pidx_error *search_by_id(struct search *search, const struct build_id *id)
{
	struct build_id_text text = build_id_text(id);

	if (!id->size)
		return NULL;
	TRY(try_build_id_caches(search, id));
	TRY(try_catalog_by_id(search, id, true));
	return search_origin(search, LEAD_BUILD_ID, DEBUG_FOLDER "/.build-id/%.2s/%s.debug",
			     text.hex, text.hex + 2);
}

struct pidx_error *search_widely(struct search *search, const struct build_id *id)
{
	if (!id->size)
		return NULL;
	if (search->path.bytes[0] == '/')
		TRY(search_origin(search, LEAD_BUILD_ID, DEBUG_FOLDER "%s%s", search->path.bytes,
				  search->binary->kind == BINARY_MODULE ? "" : ".debug"));
	return try_catalog_by_id(search, id, false);
}

struct pidx_error *search_debuginfod(struct search *search, const struct build_id *id,
				     bool debug_file)
{
	if (!search->finder->debuginfod || !id->size)
		return NULL;
	struct pidx_error *error =
		debuginfod_fetch(search->finder->debuginfod, id, debug_file, &search->scratch);

	return error ? search_log_error(search->log, error)
		     : search_here(search, search->scratch.bytes, LEAD_BUILD_ID);
}

static struct pidx_error *try_debuglink_places(struct search *search, const char *name, bool has_id)
{
	const char *path = search->path.bytes;
	int folder = (int)(path_base(path) - path);

	if (search->binary->named_by_user)
		TRY(search_here(search, text_set(&search->scratch, "%.*s%s", folder, path, name),
				LEAD_DEBUGLINK));
	if (strcmp(name, path_base(path)) != 0)
		TRY(search_origin(search, LEAD_DEBUGLINK, "%.*s%s", folder, path, name));
	TRY(search_origin(search, LEAD_DEBUGLINK, "%.*s.debug/%s", folder, path, name));
	TRY(search_origin(search, LEAD_DEBUGLINK, DEBUG_FOLDER "%.*s%s", folder, path, name));
	return has_id ? NULL : try_catalog_by_name(search, name, LEAD_DEBUGLINK);
}

struct pidx_error *search_debuglink(struct search *search, const struct elf_file *runtime)
{
	size_t first = search->found.count;
	struct section section;

	if (!elf_find_section(runtime, ".gnu_debuglink", &section))
		return NULL;
	struct cursor c = cursor_over(elf_section_bytes(runtime, &section), elf_swaps(runtime));
	const char *name = cursor_terminated(&c);

	cursor_take(&c, c.left % 4);
	uint32_t checksum = cursor_u32(&c);

	if (c.overrun || strchr(name, '/'))
		return NULL;
	TRY(try_debuglink_places(search, name, runtime->build_id.size));
	for (size_t i = first; !runtime->build_id.size && i < search->found.count; i++) {
		struct candidate *one = &search->found.at[i];

		if (lzma_crc32(one->file->mapped.bytes.data, one->file->mapped.bytes.size, 0) ==
		    checksum)
			continue;
		one->standing = STANDING_REFUSED;
		one->doubt = "its checksum is not the one in the debuglink";
	}
	return NULL;
}

/* The vdso is a part of the kernel's image, so the kernel's build-id stands for its own. */
static struct pidx_error *try_own_vdso(struct search *search)
{
	const struct finder *finder = search->finder;
	const ElfW(Ehdr) *own =
		(const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
	struct candidate one = { .lead = LEAD_BUILD_ID };

	if (!own || finder->options->symfs)
		return NULL;
	if (finder->running_kernel == KERNEL_SAME_BUILD)
		one.lead = LEAD_KERNEL;
	else if (finder->running_kernel == KERNEL_SAME_RELEASE && finder->same_host)
		one.lead = LEAD_USER;
	struct bytes image = { (const uint8_t *)own,
			       own->e_shoff + (size_t)own->e_shnum * own->e_shentsize };

	TRY(elf_file_copy(image, "the vdso of this machine", &one.file));
	return add(search, one);
}

static struct pidx_error *try_vmlinux(struct search *search)
{
	const char *release = search->finder->recording->os_release;

	if (search->finder->options->vmlinux)
		TRY(search_here(search, search->finder->options->vmlinux, LEAD_USER));
	if (!search->binary->build_id.size || !*release)
		return NULL;
	TRY(search_origin(search, LEAD_BUILD_ID, "/boot/vmlinux-%s", release));
	TRY(search_origin(search, LEAD_BUILD_ID, DEBUG_FOLDER "/boot/vmlinux-%s", release));
	TRY(search_origin(search, LEAD_BUILD_ID, DEBUG_FOLDER "/lib/modules/%s/vmlinux", release));
	return search_origin(search, LEAD_BUILD_ID, "/lib/modules/%s/build/vmlinux", release);
}

/* Under --symfs, this machine's file still shows where perf got a build-id from. */
static struct pidx_error *try_recorded_path(struct search *search)
{
	const struct finder *finder = search->finder;
	const char *path = search->path.bytes;
	struct candidate here = { .lead = LEAD_PATH, .evidence_only = true };

	if (!finder->options->symfs)
		return search_origin(search,
				     search->binary->kind == BINARY_MODULE &&
						     finder->running_kernel == KERNEL_OTHER
					     ? LEAD_BUILD_ID
					     : LEAD_PATH,
				     "%s", path);
	TRY(search_origin(search, LEAD_USER, "%s", path));
	if (finder->same_host && search->binary->file.inode)
		TRY(error_forgive(elf_file_open(&(struct place){ .path = path }, &here.file)));
	return here.file ? add(search, here) : NULL;
}

/* Whether the recording itself ties the file to the mapping. */
static bool is_tied(const struct binary *binary, const struct elf_file *file)
{
	return binary->file.inode ? is_mapped_inode(binary, file)
				  : build_id_equal(&binary->build_id, &file->build_id);
}

static bool has_tie(const struct search *search)
{
	vec_each(one, &search->found)
		if (!one->evidence_only && is_tied(search->binary, one->file))
			return true;
	return false;
}

/* For places that only a tie makes worth a word: the pid may be another process's by now. */
static struct pidx_error *take_if_tied(struct search *search, const char *path, enum lead lead)
{
	struct candidate one = { .lead = lead };

	if (has_tie(search))
		return NULL;
	TRY(error_forgive(open_file(search, &(struct place){ .path = path }, &one.file)));
	if (one.file && is_tied(search->binary, one.file)) {
		search_log_note_file(search->log, path);
		return add(search, one);
	}
	elf_file_close(one.file);
	return NULL;
}

/* A process has its own root in a container, and holds on to a file that was deleted. */
static struct pidx_error *try_process(struct search *search, int32_t pid)
{
	const struct binary *binary = search->binary;
	SCOPED_TEXT path = { 0 };

	if (has_tie(search))
		return NULL;
	TRY(error_forgive(root_resolve(text_set(&search->root, "/proc/%d/root", pid),
				       search->path.bytes, &path)));
	TRY(take_if_tied(search, text_string(&path), LEAD_PROCESS));
	if (has_tie(search))
		return NULL;
	search->root.size = 0;
	TRY(take_if_tied(search,
			 text_set(&path, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
				  binary->start, binary->start + binary->length),
			 LEAD_PROCESS));
	return take_if_tied(search, text_set(&path, "/proc/%d/exe", pid), LEAD_PROCESS);
}

static void close_glob(glob_t *found)
{
	globfree(found);
}

/* An earlier recording may have linked the inode into perf's cache, as PATH/BUILD-ID/elf. */
static struct pidx_error *try_links_in_cache(struct search *search)
{
	SCOPED(close_glob) glob_t links = { 0 };

	TRY(finder_cache_folder(search->finder, 0, &search->scratch));
	if (has_tie(search) || !search->binary->file.inode || !search->scratch.size)
		return NULL;
	SCOPED_TEXT pattern = { 0 };

	text_puts(&search->scratch, search->path.bytes);
	for (const char *c = text_string(&search->scratch); *c; c++)
		text_printf(&pattern, strchr("*?[\\", *c) ? "\\%c" : "%c", *c);
	text_puts(&pattern, "/*/elf");
	glob(text_string(&pattern), 0, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc; i++)
		if (has_mapped_number(search, links.gl_pathv[i]))
			TRY(take_if_tied(search, links.gl_pathv[i], LEAD_CACHE));
	return NULL;
}

struct pidx_error *search_by_name(struct search *search)
{
	const struct binary *binary = search->binary;
	const struct finder *finder = search->finder;

	if (binary->named_by_user)
		TRY(search_here(search, binary->path, LEAD_USER));
	if (binary->kind == BINARY_KERNEL)
		TRY(try_vmlinux(search));
	TRY(try_catalog_by_name(search, search->path.bytes, LEAD_USER));
	if (binary->kind == BINARY_VDSO)
		return try_own_vdso(search);
	if (search->path.bytes[0] != '/')
		return NULL;
	TRY(try_recorded_path(search));
	if (binary->kind != BINARY_FILE || !finder->same_host || finder->options->symfs ||
	    (!binary->file.inode && !binary->build_id.size))
		return NULL;
	TRY(try_process(search, binary->pid));
	if (binary->last_pid != binary->pid)
		TRY(try_process(search, binary->last_pid));
	return try_links_in_cache(search);
}
