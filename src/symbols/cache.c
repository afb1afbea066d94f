#include "symbols/cache.h"

#include "base/arena.h"
#include "base/hash.h"
#include "base/parse.h"
#include "base/staged.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pidx/cache.h>
#include <time.h>
#include <unistd.h>

#define SUFFIX ".symbols"

/* Raise the version with any change to the tables' layout or to the rules that make them. */
enum {
	VERSION = 5,
	DEFAULT_BOUND_MB = 512,
	UNUSED_SECONDS = 30 * 24 * 3600,
	LABEL_SIZE = 256
};
enum {
	SYMBOLS,
	RANGES,
	NAMES
};

struct header {
	uint64_t checksum; /* of the rest of the header, then of each part, each seeding the next */
	uint64_t version, sources;
	struct build_id build_id;
	uint64_t sizes[CACHE_PARTS];
	char label[LABEL_SIZE];
};

static const char *entry_path(struct text *path, const char *folder, const struct cache_key *key)
{
	return text_set(path, "%s/%s-%016" PRIx64 SUFFIX, folder, build_id_text(&key->build_id).hex,
			key->sources);
}

static uint64_t checksum(const struct header *header, const struct bytes *parts)
{
	uint64_t sum = XXH3_64bits(&header->version, sizeof(*header) - sizeof(header->checksum));

	for (size_t i = 0; i < CACHE_PARTS; i++)
		sum = XXH3_64bits_withSeed(parts[i].data, parts[i].size, sum);
	return sum;
}

static const struct header *read_entry(struct bytes file, struct bytes *parts)
{
	struct cursor c = cursor_over(file, false);
	const struct header *header = (const void *)cursor_take(&c, sizeof(*header));

	if (!header || header->version != VERSION)
		return NULL;
	for (size_t i = 0; i < CACHE_PARTS; i++)
		parts[i] = cursor_bytes(&c, header->sizes[i]);
	return !c.overrun && checksum(header, parts) == header->checksum ? header : NULL;
}

static bool holds_together(const struct symtab *symtab)
{
	bool sound = !symtab->names.count || !symtab->names.at[symtab->names.count - 1];

	vec_each(range, &symtab->ranges)
		sound &= range->symbol < symtab->symbols.count;
	vec_each(symbol, &symtab->symbols)
		sound &= symbol->name < symtab->names.count &&
			 symbol->alias_count <
				 symtab->symbols.count - (size_t)(symbol - symtab->symbols.at);
	return sound;
}

#define VIEW(vec, part)                                                                            \
	((vec).at = (void *)(part).data, (vec).count = (part).size / sizeof(*(vec).at))

bool cache_read(const char *folder, const struct cache_key *key, struct mapped *backing,
		struct bytes parts[CACHE_PARTS])
{
	SCOPED_TEXT path = { 0 };

	pidx_error_free(mapped_open(entry_path(&path, folder, key), backing));
	const struct header *header = read_entry(backing->bytes, parts);

	if (!header || header->sources != key->sources ||
	    !build_id_equal(&header->build_id, &key->build_id) ||
	    backing->status.st_uid != geteuid())
		return false;
	utimensat(AT_FDCWD, text_string(&path), NULL, 0);
	return true;
}

bool cache_load(const char *folder, const struct cache_key *key, struct symtab *symtab)
{
	struct bytes parts[CACHE_PARTS];

	if (cache_read(folder, key, &symtab->backing, parts) && parts[SYMBOLS].size % 8 == 0) {
		VIEW(symtab->symbols, parts[SYMBOLS]);
		VIEW(symtab->ranges, parts[RANGES]);
		VIEW(symtab->names, parts[NAMES]);
		if (holds_together(symtab))
			return true;
	}
	symtab_deinit(symtab);
	return false;
}

struct pidx_error *cache_store(const char *folder, const struct cache_key *key, const char *label,
			       const struct symtab *symtab)
{
	return cache_write(folder, key, label,
			   (struct bytes[]){ CACHE_PART(symtab->symbols),
					     CACHE_PART(symtab->ranges),
					     CACHE_PART(symtab->names) });
}

struct pidx_error *cache_write(const char *folder, const struct cache_key *key, const char *label,
			       const struct bytes parts[CACHE_PARTS])
{
	struct header header = { .version = VERSION,
				 .sources = key->sources,
				 .build_id = key->build_id };
	SCOPED_TEXT path = { 0 };
	SCOPED(staged_close) struct staged file = { 0 };

	memcpy(header.label, label, strnlen(label, LABEL_SIZE - 1));
	for (size_t i = 0; i < CACHE_PARTS; i++)
		header.sizes[i] = parts[i].size;
	header.checksum = checksum(&header, parts);
	entry_path(&path, folder, key);
	TRY(text_check(&path));
	TRY(path_make_folders(path.bytes));
	TRY(staged_open(&file, path.bytes));
	TRY(file_write_all(file.fd, &header, sizeof(header)));
	for (size_t i = 0; i < CACHE_PARTS; i++)
		TRY(file_write_all(file.fd, parts[i].data, parts[i].size));
	return staged_commit(&file);
}

struct listed {
	const char *path;
	struct stat status;
};

struct listing {
	VEC(struct listed) files; /* the most recently used first */
	struct arena arena;
};

static void listing_deinit(struct listing *listing)
{
	vec_deinit(&listing->files);
	arena_deinit(&listing->arena);
}

static int compare_use(const void *first, const void *second)
{
	const struct timespec *a = &((const struct listed *)first)->status.st_mtim;
	const struct timespec *b = &((const struct listed *)second)->status.st_mtim;

	return a->tv_sec != b->tv_sec ? COMPARE(b->tv_sec, a->tv_sec)
				      : COMPARE(b->tv_nsec, a->tv_nsec);
}

static void close_folder(DIR **folder)
{
	if (*folder)
		closedir(*folder);
}

/* Entries, and what killed writers left. */
static struct pidx_error *list_files(const char *path, struct listing *listing)
{
	SCOPED(close_folder) DIR *folder = opendir(path);

	if (!folder)
		return errno == ENOENT ? NULL : error_system("%s", path);
	for (struct dirent *entry; (entry = readdir(folder));) {
		struct listed file;

		if (!strstr(entry->d_name, SUFFIX) ||
		    fstatat(dirfd(folder), entry->d_name, &file.status, AT_SYMLINK_NOFOLLOW))
			continue;
		TRY(arena_printf(&listing->arena, &file.path, "%s/%s", path, entry->d_name));
		TRY(vec_push(&listing->files, file));
	}
	vec_sort(&listing->files, compare_use);
	return NULL;
}

static uint64_t bound_in_bytes(void)
{
	const char *setting = getenv("PIDX_CACHE_MB");
	uint64_t megabytes;

	if (!setting || !parse_decimal(bytes_of(setting), &megabytes) || megabytes > UINT32_MAX)
		megabytes = DEFAULT_BOUND_MB;
	return megabytes << 20;
}

static struct pidx_error *remove_file(const char *path)
{
	return unlink(path) && errno != ENOENT ? error_system("%s", path) : NULL;
}

/* For files in order of use, with `*left` at first the bound. */
static bool fits(const struct listed *file, uint64_t *left)
{
	if ((uint64_t)file->status.st_size > *left)
		return false;
	*left -= (uint64_t)file->status.st_size;
	return true;
}

struct pidx_error *cache_trim(const char *folder)
{
	SCOPED(listing_deinit) struct listing listing = { 0 };
	uint64_t left = bound_in_bytes();

	TRY(list_files(folder, &listing));
	vec_each(file, &listing.files)
		if (!fits(file, &left))
			TRY(remove_file(file->path));
	return NULL;
}

static struct pidx_error *visit_file(const struct listed *file, enum pidx_cache_action action,
				     uint64_t *left, pidx_cache_visitor *visit, void *context)
{
	SCOPED_MAPPED mapped = { 0 };
	SCOPED_TEXT raw = { 0 }, label = { 0 };
	struct bytes parts[CACHE_PARTS];

	TRY(error_forgive(mapped_open(file->path, &mapped)));
	const struct header *header = read_entry(mapped.bytes, parts);
	bool outdated = !header || time(NULL) - file->status.st_mtime > UNUSED_SECONDS;

	if (action == PIDX_CACHE_PRUNE && !outdated && fits(file, left))
		return NULL;
	if (action != PIDX_CACHE_LIST)
		TRY(remove_file(file->path));
	text_escape(&label,
		    header ? text_set(&raw, "%.*s", LABEL_SIZE, header->label) : "(damaged)",
		    ESCAPE_TERMINAL);
	const char *name = path_base(file->path);
	name += name[0] == '.';
	visit(context, &(struct pidx_cache_entry){
			       .build_id = text_set(&raw, "%.*s",
						    (int)strspn(name, "0123456789abcdef"), name),
			       .binary = text_string(&label),
			       .bytes = (uint64_t)file->status.st_size,
			       .last_used = file->status.st_mtime,
		       });
	return NULL;
}

struct pidx_error *pidx_cache(enum pidx_cache_action action, pidx_cache_visitor *visit,
			      void *context)
{
	SCOPED(listing_deinit) struct listing listing = { 0 };
	SCOPED_TEXT folder = { 0 };
	uint64_t left = bound_in_bytes();

	path_of_cache(&folder);
	if (!folder.size)
		return error_new(
			"there is no symbol cache: neither $XDG_CACHE_HOME nor $HOME is set");
	TRY(list_files(folder.bytes, &listing));
	vec_each(file, &listing.files)
		TRY(visit_file(file, action, &left, visit, context));
	return NULL;
}
