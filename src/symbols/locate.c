#include "symbols/locate.h"

#include "symbols/replaced.h"
#include "symbols/root.h"

#include <inttypes.h>
#include <link.h>
#include <lzma.h>
#include <sys/auxv.h>
#include <unistd.h>

#define DEBUG_FOLDER "/usr/lib/debug"
#define DELETED " (deleted)"

/* What speaks for a file, where the recording has no build-id to hold it against. */
enum warrant {
	BY_ID_ONLY,
	BY_USER,     /* the user pointed to it */
	BY_PATH,     /* it is at the recorded path on this machine */
	BY_CHECKSUM, /* a debuglink names it */
};

struct search {
	struct finder *finder;
	const struct binary *binary;
	struct located *found;
	struct search_log *log;
	struct build_id wanted; /* the recording's, or else that of the first file taken */
	uint32_t link_checksum;
	struct text path; /* the recorded one, without DELETED */
	struct text scratch;
	catalog_matches matches;
	bool given_up, dwarf_is_enough;
};

static void search_deinit(struct search *search)
{
	text_deinit(&search->path);
	text_deinit(&search->scratch);
	vec_deinit(&search->matches);
}

void located_deinit(struct located *found)
{
	if (found->dwarf != found->symbols && found->dwarf != found->runtime)
		elf_file_close(found->dwarf);
	if (found->symbols != found->runtime)
		elf_file_close(found->symbols);
	elf_file_close(found->runtime);
	*found = (struct located){ 0 };
}

static bool is_done(const struct search *search)
{
	const struct located *found = search->found;

	return search->given_up ||
	       (found->dwarf && (search->dwarf_is_enough || (found->runtime && found->symbols)));
}

static bool fits_machine(const struct search *search, const struct elf_file *file)
{
	const struct arch *origin = search->finder->arch;

	/* A 32-bit process has a vdso of its own. Only on ppc64 has a 64-bit one been put so low.
	 */
	if (search->binary->low && elf_word_size(file) == 8 && file->arch != &arch_ppc64)
		return false;
	return !origin || !file->arch || strcmp(origin->family, file->arch->family) == 0;
}

static bool accepts(struct search *search, const struct elf_file *file, enum warrant warrant)
{
	const char *reason = NULL;

	if (search->wanted.size && !build_id_equal(&search->wanted, &file->build_id)) {
		search_log_refuse(search->log, file->path, "build-id mismatch: it has %s, not %s",
				  file->build_id.size ? build_id_text(&file->build_id).hex : "none",
				  build_id_text(&search->wanted).hex);
		return false;
	}
	if ((!search->wanted.size || search->binary->low) && !fits_machine(search, file))
		reason = "made for another architecture";
	else if (!search->wanted.size && warrant == BY_PATH)
		reason = sign_of_change(search->finder, search->binary, file);
	else if (!search->wanted.size && warrant == BY_CHECKSUM &&
		 lzma_crc32(file->mapped.bytes.data, file->mapped.bytes.size, 0) !=
			 search->link_checksum)
		reason = "its checksum is not the one in the debuglink";
	else if (!search->wanted.size && warrant == BY_ID_ONLY)
		reason = "the recording has no build-id to check it by";
	if (reason)
		search_log_refuse(search->log, file->path, "%s", reason);
	return !reason;
}

static uint64_t symtab_size(const struct elf_file *file)
{
	struct section table;

	return file->header.e_type != ET_REL && elf_find_section(file, ".symtab", &table)
		       ? table.header.sh_size
		       : 0;
}

static void close_if_unused(const struct located *found, struct elf_file *file)
{
	if (file != found->runtime && file != found->symbols && file != found->dwarf)
		elf_file_close(file);
}

/* Takes the file over. */
static void consider(struct search *search, struct elf_file *file, enum warrant warrant)
{
	struct located *found = search->found;
	struct elf_file *symbols = found->symbols;

	if (accepts(search, file, warrant)) {
		search->wanted = file->build_id;
		search->log->trust =
			search->binary->build_id.size ? TRUST_VERIFIED : TRUST_UNVERIFIED;
		if (!found->runtime && file->has_code)
			found->runtime = file;
		/* strip -x leaves a part of the table. */
		if (file->has_symtab && (!symbols || symtab_size(file) > symtab_size(symbols)))
			found->symbols = file;
		if (!found->dwarf && (file->has_dwarf || search->dwarf_is_enough))
			found->dwarf = file;
	}
	close_if_unused(found, file);
	close_if_unused(found, symbols);
}

static struct pidx_error *try_place(struct search *search, const struct place *place,
				    enum warrant warrant)
{
	struct elf_file *file = NULL;

	if (is_done(search))
		return NULL;
	TRY(search_log_error(search->log, elf_file_open(place, &file)));
	if (file)
		consider(search, file, warrant);
	return NULL;
}

static struct pidx_error *try_typed(struct search *search, const char *path, enum warrant warrant)
{
	return try_place(search, &(struct place){ .path = path }, warrant);
}

/* The very file that was mapped is right, whoever owns it. */
static struct pidx_error *check_owners(const struct search *search, const char *path)
{
	struct stat status;

	if (stat(path, &status) == 0 &&
	    (uint32_t)status.st_ino == (uint32_t)search->binary->file.inode)
		return NULL;
	return path_check_owners(path, search->finder->recording->status.st_uid);
}

/* A path of the origin. */
PRINTF(3)
static struct pidx_error *try_origin(struct search *search, enum warrant warrant,
				     const char *format, ...)
{
	const char *root = search->finder->options->symfs;
	SCOPED_TEXT path = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&path, format, arguments);
	va_end(arguments);
	struct pidx_error *error = root_resolve(root, text_string(&path), &search->scratch);
	if (!error && !root && !is_done(search))
		error = check_owners(search, search->scratch.bytes);
	if (error)
		return search_log_error(search->log, error);
	return try_typed(search, search->scratch.bytes,
			 root && warrant == BY_PATH ? BY_USER : warrant);
}

static struct pidx_error *try_build_id_caches(struct search *search)
{
	/* Old caches keep the file itself where newer ones keep a folder. */
	const char *const files[] = { search->binary->kind == BINARY_VDSO ? "/vdso" : "/elf",
				      "/debug", "" };
	struct stat status;

	for (unsigned which = 0; which < 2; which++) {
		for (size_t i = 0; i < COUNT_OF(files); i++) {
			TRY(finder_cache_path(search->finder, which, &search->wanted, files[i],
					      &search->scratch));
			if (search->scratch.size &&
			    (i == 0 || (stat(search->scratch.bytes, &status) == 0 &&
					S_ISREG(status.st_mode))))
				TRY(try_typed(search, search->scratch.bytes, BY_ID_ONLY));
		}
	}
	return NULL;
}

static struct pidx_error *try_catalog_by_id(struct search *search, bool hinted)
{
	if (is_done(search))
		return NULL;
	TRY(catalog_by_id(&search->finder->catalog, &search->wanted, path_base(search->path.bytes),
			  hinted, &search->matches));
	vec_each(match, &search->matches)
		if ((*match)->is_elf)
			TRY(try_place(search, &(*match)->place, BY_ID_ONLY));
	return NULL;
}

/* Without a build-id, files of that name must all be one build: nothing could choose among them. */
static struct pidx_error *matches_agree(struct search *search, bool *agree)
{
	struct build_id first = { 0 };
	size_t seen = 0;

	*agree = true;
	vec_each(match, &search->matches) {
		SCOPED_ELF *file = NULL;

		TRY(error_forgive(elf_file_open(&(*match)->place, &file)));
		if (!file || !fits_machine(search, file))
			continue;
		if (seen++ && (!first.size || !build_id_equal(&first, &file->build_id))) {
			search_log_refuse(search->log, file->path,
					  "one of several builds of that name");
			*agree = false;
		}
		first = file->build_id;
	}
	return NULL;
}

static struct pidx_error *try_catalog_by_name(struct search *search, const char *path,
					      enum warrant warrant)
{
	bool agree = true;

	TRY(catalog_by_name(&search->finder->catalog, path, &search->matches));
	if (!search->wanted.size && warrant == BY_USER)
		TRY(matches_agree(search, &agree));
	vec_each(match, &search->matches)
		if (agree)
			TRY(try_place(search, &(*match)->place, warrant));
	return NULL;
}

static struct pidx_error *try_debuglink(struct search *search)
{
	const struct elf_file *runtime = search->found->runtime;
	const char *path = search->path.bytes;
	int folder = (int)(path_base(path) - path);
	struct section section;

	if (is_done(search) || !runtime || !elf_find_section(runtime, ".gnu_debuglink", &section))
		return NULL;
	struct cursor c = cursor_over(elf_section_bytes(runtime, &section), elf_swaps(runtime));
	const char *name = cursor_terminated(&c);

	cursor_take(&c, c.left % 4);
	search->link_checksum = cursor_u32(&c);
	if (c.overrun || strchr(name, '/'))
		return NULL;
	if (search->binary->named_by_user)
		TRY(try_typed(search, text_set(&search->scratch, "%.*s%s", folder, path, name),
			      BY_CHECKSUM));
	if (strcmp(name, path_base(path)) != 0)
		TRY(try_origin(search, BY_CHECKSUM, "%.*s%s", folder, path, name));
	TRY(try_origin(search, BY_CHECKSUM, "%.*s.debug/%s", folder, path, name));
	TRY(try_origin(search, BY_CHECKSUM, DEBUG_FOLDER "%.*s%s", folder, path, name));
	return search->wanted.size ? NULL : try_catalog_by_name(search, name, BY_CHECKSUM);
}

static struct pidx_error *try_own_vdso(struct search *search)
{
	const struct finder *finder = search->finder;
	const ElfW(Ehdr) *own =
		(const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
	struct elf_file *file;

	if (!own || finder->options->symfs || search->found->runtime)
		return NULL;
	struct bytes image = { (const uint8_t *)own,
			       own->e_shoff + (size_t)own->e_shnum * own->e_shentsize };
	TRY(elf_file_copy(image, "the vdso of this machine", &file));
	consider(search, file, finder->same_host && finder->same_kernel ? BY_USER : BY_ID_ONLY);
	return NULL;
}

static struct pidx_error *try_vmlinux(struct search *search)
{
	const char *release = search->finder->recording->os_release;

	if (!search->wanted.size || !*release)
		return NULL;
	TRY(try_origin(search, BY_ID_ONLY, "/boot/vmlinux-%s", release));
	TRY(try_origin(search, BY_ID_ONLY, DEBUG_FOLDER "/boot/vmlinux-%s", release));
	TRY(try_origin(search, BY_ID_ONLY, DEBUG_FOLDER "/lib/modules/%s/vmlinux", release));
	return try_origin(search, BY_ID_ONLY, "/lib/modules/%s/build/vmlinux", release);
}

static struct pidx_error *try_recorded_path(struct search *search)
{
	const struct binary *binary = search->binary;

	if (binary->kind == BINARY_VDSO)
		return try_own_vdso(search);
	if (binary->kind == BINARY_KERNEL)
		return try_vmlinux(search);
	/* With several files under the path, only this machine's inodes can tell which is which. */
	if (search->path.bytes[0] != '/' || (binary->doubtful && search->finder->options->symfs))
		return NULL;
	bool stale_module = binary->kind == BINARY_MODULE && !search->finder->options->symfs &&
			    !search->finder->same_kernel;
	return try_origin(search, stale_module ? BY_ID_ONLY : BY_PATH, "%s", search->path.bytes);
}

static struct pidx_error *check_for_replacement(struct search *search)
{
	SCOPED_ELF *file = NULL;

	if (search->finder->options->symfs || search->binary->kind != BINARY_FILE ||
	    !search->wanted.size)
		return NULL;
	TRY(error_forgive(elf_file_open(&(struct place){ .path = search->path.bytes }, &file)));
	search->given_up = file && build_id_equal(&file->build_id, &search->wanted) &&
			   replaced_while_recording(search->finder, search->binary, file);
	if (search->given_up)
		search_log_refuse(
			search->log, file->path,
			"replaced during the recording, whose build-id is therefore the new file's");
	return NULL;
}

static struct pidx_error *try_debuginfod(struct search *search)
{
	for (int debug_file = 1; search->finder->debuginfod && debug_file >= 0; debug_file--) {
		if (is_done(search) || (!debug_file && search->found->runtime))
			break;
		struct pidx_error *error = debuginfod_fetch(
			search->finder->debuginfod, &search->wanted, debug_file, &search->scratch);
		TRY(error ? search_log_error(search->log, error)
			  : try_typed(search, search->scratch.bytes, BY_ID_ONLY));
	}
	return NULL;
}

static struct pidx_error *try_by_id(struct search *search)
{
	struct build_id_text id = build_id_text(&search->wanted);

	if (!search->wanted.size)
		return NULL;
	TRY(try_build_id_caches(search));
	TRY(try_catalog_by_id(search, true));
	return try_origin(search, BY_ID_ONLY, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id.hex,
			  id.hex + 2);
}

static struct pidx_error *try_by_name(struct search *search)
{
	const struct located *found = search->found;
	/* Without a build-id, the recorded inode says more than a name. */
	bool path_first = !search->wanted.size && search->binary->file.inode &&
			  !search->finder->options->symfs && !found->runtime;

	if (path_first)
		TRY(try_recorded_path(search));
	if ((!found->runtime || (path_first && !search->wanted.size && !found->dwarf)) &&
	    !search->binary->doubtful)
		TRY(try_catalog_by_name(search, search->path.bytes, BY_USER));
	/* What was found may be a stripped copy. */
	return path_first || (found->runtime && !search->wanted.size) ? NULL
								      : try_recorded_path(search);
}

struct pidx_error *locate(struct finder *finder, const struct binary *binary, struct located *found,
			  struct search_log *log)
{
	SCOPED(search_deinit)
	struct search search = { .finder = finder,
				 .binary = binary,
				 .found = found,
				 .log = log,
				 .wanted = binary->build_id };
	size_t deleted = ends_with(binary->path, DELETED) ? strlen(DELETED) : 0;

	text_set(&search.path, "%.*s", (int)(strlen(binary->path) - deleted), binary->path);
	TRY(text_check(&search.path));
	if (binary->named_by_user)
		TRY(try_typed(&search, binary->path, BY_USER));
	if (binary->kind == BINARY_KERNEL && finder->options->vmlinux)
		TRY(try_typed(&search, finder->options->vmlinux, BY_USER));
	TRY(check_for_replacement(&search));

	/* A file that is found by its name brings the build-id by which its debug file is found. */
	bool id_known = search.wanted.size;
	TRY(try_by_id(&search));
	TRY(try_by_name(&search));
	if (!id_known)
		TRY(try_by_id(&search));
	TRY(try_debuglink(&search));
	if (!search.wanted.size)
		return NULL;
	if (search.path.bytes[0] == '/')
		TRY(try_origin(&search, BY_ID_ONLY, DEBUG_FOLDER "%s%s", search.path.bytes,
			       binary->kind == BINARY_MODULE ? "" : ".debug"));
	TRY(try_catalog_by_id(&search, false));
	return try_debuginfod(&search);
}

struct pidx_error *locate_shared_dwarf(struct finder *finder, const struct elf_file *dwarf,
				       const char *recorded, const char *path, struct build_id id,
				       struct elf_file **out, struct search_log *log)
{
	const struct binary shared = { .kind = BINARY_FILE, .path = path, .build_id = id };
	SCOPED(located_deinit) struct located found = { 0 };
	SCOPED(search_deinit)
	struct search search = { .finder = finder,
				 .binary = &shared,
				 .found = &found,
				 .log = log,
				 .wanted = id,
				 .dwarf_is_enough = true };
	const char *root = finder->options->symfs;
	enum trust trust = log->trust;

	text_set(&search.path, "%.*s%s",
		 path[0] == '/' ? 0 : (int)(path_base(dwarf->path) - dwarf->path), dwarf->path,
		 path);
	TRY(text_check(&search.path));
	if (path[0] == '/' || (root && starts_with(dwarf->path, root)))
		TRY(try_origin(&search, BY_ID_ONLY, "%s",
			       search.path.bytes + (path[0] == '/' ? 0 : strlen(root))));
	else
		TRY(try_typed(&search, search.path.bytes, BY_ID_ONLY));
	if (path[0] != '/' && recorded[0] == '/' && !is_done(&search))
		TRY(try_origin(&search, BY_ID_ONLY, "%.*s%s", (int)(path_base(recorded) - recorded),
			       recorded, path));
	TRY(try_by_id(&search));
	TRY(try_catalog_by_id(&search, false));
	TRY(try_debuginfod(&search));
	log->trust = trust;
	*out = found.dwarf;
	found = (struct located){ .runtime = found.runtime == *out ? NULL : found.runtime,
				  .symbols = found.symbols == *out ? NULL : found.symbols };
	return NULL;
}
