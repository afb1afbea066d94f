#include "symbols/kernel.h"

#include "base/hash.h"
#include "symbols/root.h"

#include <inttypes.h>

enum {
	PAGE = 4096,
	ROUND_LENGTH = 1 << 20,
	LONGEST_IMAGE = 256 << 20
};

struct search {
	struct finder *finder;
	const struct binary *binary, *kernel;
	struct search_log *log;
	struct kernel_symbols *found;
};

/* Newer recorders end the kernel's mapping at _etext or _edata; older ones at whatever follows. */
static bool end_is_a_symbol(const struct finder *finder, const struct binary *kernel)
{
	uint64_t end = kernel->start + kernel->length;

	if (!kernel->length || kernel->length >= LONGEST_IMAGE || end + 1 <= kernel->start)
		return false;
	vec_each(binary, &finder->binaries->list)
		if (binary->kind == BINARY_MODULE && binary->start - end <= 1)
			return false;
	return true;
}

bool kernel_has_other_size(const struct finder *finder, const struct binary *kernel,
			   uint64_t text_end, uint64_t data_end, uint64_t shift)
{
	uint64_t end = kernel->start + kernel->length - shift;

	if (!end_is_a_symbol(finder, kernel) || !text_end || end == text_end || end == data_end)
		return false;
	return end < text_end || kernel->length % ROUND_LENGTH;
}

/* Finds how far KASLR has moved the kernel from where the list has it. Returns why not, or NULL. */
static const char *find_shift(const struct search *search, const struct kallsyms *list,
			      bool may_move, uint64_t *shift)
{
	const struct binary *kernel = search->kernel;
	uint64_t listed = *kernel->reference ? kallsyms_address(list, kernel->reference) : 0;

	*shift = listed && kernel->file_offset ? kernel->file_offset - listed : 0;
	if (list->all_zero)
		return "its addresses are all zero; read it as root, or lower kernel.kptr_restrict";
	if (!may_move && (*shift || !listed || !kernel->file_offset))
		return "nothing shows that it is of the recording's kernel";
	if (!listed && *kernel->reference && kernel->file_offset &&
	    kallsyms_address(list, "_etext"))
		return "from another kernel: it lacks the symbol that the recording is placed by";
	if (*shift % PAGE || (listed > UINT32_MAX) != (listed + *shift > UINT32_MAX) ||
	    (listed && kernel->file_offset &&
	     kernel_has_other_size(search->finder, kernel, kallsyms_address(list, "_etext"),
				   kallsyms_address(list, "_edata"), *shift)))
		return "from another kernel: its text has another size or place";
	return NULL;
}

/* A module is loaded anew in each boot. Its symbols fit only if they start where it does. */
static struct pidx_error *take_module(struct search *search, const struct kallsyms_file *file,
				      bool same_boot)
{
	const struct binary *module = search->binary;
	struct symtab *symtab = &search->found->table;

	TRY(kallsyms_table(&file->list, module->name, -module->start, symtab));
	if (symtab->ranges.count && same_boot && symtab->ranges.at[0].start < PAGE)
		return NULL;
	if (symtab->ranges.count)
		search_log_refuse(search->log, file->path, "it has this module at another address");
	else
		search_log_tried(search->log, "%s: no symbols of this module", file->path);
	symtab_deinit(symtab);
	return NULL;
}

/* Leaves the table empty, and says why in the log, if the list is not of the recording's kernel. */
static struct pidx_error *read_list(struct search *search, const struct place *place, bool may_move)
{
	const struct kallsyms_file *file;
	uint64_t shift;

	TRY(finder_kallsyms(search->finder, place, &file));
	if (file->problem) {
		search_log_tried(search->log, "%s", file->problem);
		return NULL;
	}
	const char *misfit = find_shift(search, &file->list, may_move, &shift);
	if (misfit) {
		search_log_refuse(search->log, file->path, "%s", misfit);
		if (place->path == search->finder->options->kallsyms)
			text_set(&search->log->warning, "--kallsyms %s is not used: %s", file->path,
				 misfit);
		return NULL;
	}
	if (search->binary->kind == BINARY_MODULE)
		return take_module(search, file, shift == 0);
	/* The list of /proc is slow to read, so the cache gets its whole table. */
	if (!file->list.mapped.bytes.size || !kallsyms_can_excerpt(&file->list, shift))
		return kallsyms_table(&file->list, "", shift, &search->found->table);
	search->found->list = &file->list;
	search->found->shift = shift;
	return NULL;
}

/*
 * The key holds all that read_list goes by. The stamp of /proc/kallsyms changes with each boot, but
 * not when a module is loaded, so a module needs its build-id.
 */
static bool key_of_list(const struct search *search, const struct place *place, bool may_move,
			struct cache_key *key)
{
	const struct binary *kernel = search->kernel, *own = search->binary;
	struct stat status;

	if (!search->finder->cache_folder.size || place->member || stat(place->path, &status) ||
	    !S_ISREG(status.st_mode) || (own != kernel && !own->build_id.size))
		return false;
	const uint64_t facts[] = { file_stamp(&status),
				   XXH3_64bits(kernel->reference, strlen(kernel->reference)),
				   XXH3_64bits(own->name, strlen(own->name)),
				   kernel->file_offset,
				   kernel->start,
				   kernel->length,
				   end_is_a_symbol(search->finder, kernel),
				   own->start,
				   may_move };

	*key = (struct cache_key){ own->build_id, XXH3_64bits(facts, sizeof(facts)) };
	return true;
}

/* `trust` is TRUST_NOT_FOUND if only its addresses can speak for the list. */
static struct pidx_error *try_list(struct search *search, const struct place *place,
				   enum trust trust)
{
	const char *cache = search->finder->cache_folder.bytes;
	struct symtab *symtab = &search->found->table;
	bool may_move = trust != TRUST_NOT_FOUND;
	struct cache_key key;

	if (kernel_symbols_are_found(search->found))
		return NULL;
	if (!place->member)
		search_log_note_file(search->log, place->path);
	bool has_key = key_of_list(search, place, may_move, &key);

	if (!has_key || !cache_load(cache, &key, symtab)) {
		TRY(read_list(search, place, may_move));
		if (has_key && symtab->ranges.count)
			search->found->unstored = key;
	}
	if (kernel_symbols_are_found(search->found)) {
		search->log->trust = trust == TRUST_VERIFIED ? TRUST_VERIFIED : TRUST_UNVERIFIED;
		text_set(&search->log->source, "%s", place->path);
		search_log_use_file(search->log, place->path);
	}
	return NULL;
}

/* Lists that the user did not name are read only from regular files. */
static struct pidx_error *try_path(struct search *search, const char *path, enum trust trust)
{
	SCOPED_FD fd = -1;

	if (kernel_symbols_are_found(search->found))
		return NULL;
	search_log_note_file(search->log, path);
	TRY(search_log_error(search->log, file_open_regular(path, &fd)));
	return fd < 0 ? NULL : try_list(search, &(struct place){ .path = path }, trust);
}

static struct pidx_error *try_copies(struct search *search)
{
	const struct build_id *id = &search->kernel->build_id;
	SCOPED(vec_deinit) catalog_matches matches = { 0 };
	SCOPED_TEXT path = { 0 };

	/* Without the recorded place of the kernel, a copy from another boot could not be moved. */
	if (id->size && search->kernel->file_offset) {
		for (unsigned which = 0; which < 2; which++) {
			TRY(finder_cache_path(search->finder, which, id, "/kallsyms", &path));
			if (path.size)
				TRY(try_path(search, path.bytes, TRUST_VERIFIED));
		}
		TRY(catalog_by_id(&search->finder->catalog, id, search->kernel->path, true,
				  &matches));
		vec_each(match, &matches)
			if (!(*match)->is_elf)
				TRY(try_list(search, &(*match)->place, TRUST_VERIFIED));
	}
	TRY(catalog_by_name(&search->finder->catalog, "kallsyms", &matches));
	if (!id->size && !matches.count)
		TRY(catalog_by_name(&search->finder->catalog, search->kernel->path, &matches));
	return matches.count == 1 ? try_list(search, &matches.at[0]->place, TRUST_UNVERIFIED)
				  : NULL;
}

static struct pidx_error *try_proc(struct search *search)
{
	const struct finder *finder = search->finder;
	const struct build_id *wanted = &search->kernel->build_id;
	struct build_id running = { 0 };
	SCOPED_TEXT path = { 0 };
	enum trust trust = finder->options->symfs ? TRUST_UNVERIFIED : TRUST_NOT_FOUND;

	if (kernel_symbols_are_found(search->found))
		return NULL;
	TRY(error_forgive(finder_kernel_id(finder, finder->options->symfs, &running)));
	struct pidx_error *error = root_resolve(finder->options->symfs, "/proc/kallsyms", &path);
	if (error)
		return search_log_error(search->log, error);
	if (wanted->size && running.size
		    ? !build_id_equal(wanted, &running)
		    : !finder->options->symfs && *finder->recording->os_release &&
			      finder->running_kernel == KERNEL_OTHER) {
		search_log_refuse(search->log, path.bytes, "another kernel is running");
		return NULL;
	}
	if (wanted->size && running.size && search->kernel->file_offset)
		trust = TRUST_VERIFIED;
	return try_path(search, path.bytes, trust);
}

struct pidx_error *kernel_symbols_find(struct finder *finder, const struct binary *binary,
				       struct search_log *log, struct kernel_symbols *out)
{
	static const struct binary unrecorded = { .path = "", .reference = "" };
	struct search search = { finder, binary, &unrecorded, log, out };

	vec_each(other, &finder->binaries->list)
		if (other->kind == BINARY_KERNEL &&
		    (other == binary || search.kernel == &unrecorded))
			search.kernel = other;
	if (finder->options->kallsyms)
		return try_list(&search, &(struct place){ .path = finder->options->kallsyms },
				TRUST_UNVERIFIED);
	TRY(try_copies(&search));
	TRY(try_proc(&search));
	/* A container's root has no kernel of its own. */
	return finder->options->symfs && finder->running_kernel == KERNEL_SAME_BUILD &&
			       search.kernel->file_offset
		       ? try_path(&search, "/proc/kallsyms", TRUST_VERIFIED)
		       : NULL;
}
