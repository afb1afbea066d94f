/* Listing and removing what the cache folder holds: symbol tables, and indexes that have no other
 * place. */
#include "base/arena.h"
#include "base/parse.h"
#include "symbols/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pidx/cache.h>
#include <pidx/index.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum {
	DEFAULT_BOUND_MB = 512,
	UNUSED_SECONDS = 30 * 24 * 3600
};

struct listed {
	const char *path;
	struct stat status;
	bool is_index;
};

struct listing {
	VEC(struct listed) files; /* the most recently used first */
	VEC(const char *) index_folders;
	struct arena arena;
};

static void listing_deinit(struct listing *listing)
{
	vec_deinit(&listing->files);
	vec_deinit(&listing->index_folders);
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

static struct pidx_error *open_folder(const char *path, DIR **folder)
{
	*folder = opendir(path);
	return *folder || errno == ENOENT ? NULL : error_system("%s", path);
}

/* Entries, and what killed writers left. */
static struct pidx_error *list_files(const char *path, bool of_indexes, struct listing *listing)
{
	SCOPED(close_folder) DIR *folder = NULL;

	TRY(open_folder(path, &folder));
	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		struct listed file = { .is_index = of_indexes };

		if (!strstr(entry->d_name, of_indexes ? ".pidx" : CACHE_SUFFIX) ||
		    fstatat(dirfd(folder), entry->d_name, &file.status, AT_SYMLINK_NOFOLLOW) ||
		    S_ISDIR(file.status.st_mode))
			continue;
		TRY(arena_printf(&listing->arena, &file.path, "%s/%s", path, entry->d_name));
		TRY(vec_push(&listing->files, file));
	}
	return NULL;
}

/* They lie in a folder for each folder of recordings. A link to another is not followed. */
static struct pidx_error *list_indexes(const char *cache, struct listing *listing)
{
	SCOPED(close_folder) DIR *folder = NULL;
	const char *top, *path;
	struct stat status;

	TRY(arena_printf(&listing->arena, &top, "%s/indexes", cache));
	TRY(open_folder(top, &folder));
	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		if (entry->d_name[0] == '.' ||
		    fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISDIR(status.st_mode))
			continue;
		TRY(arena_printf(&listing->arena, &path, "%s/%s", top, entry->d_name));
		TRY(vec_push(&listing->index_folders, path));
		TRY(list_files(path, true, listing));
	}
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

	TRY(list_files(folder, false, &listing));
	vec_sort(&listing.files, compare_use);
	vec_each(file, &listing.files)
		if (!fits(file, &left))
			TRY(remove_file(file->path));
	return NULL;
}

/* A writer holds a lock on its file. */
static bool is_being_written(const char *path)
{
	SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);

	return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
}

static bool index_opens(const char *path)
{
	struct pidx_index *index = NULL;

	if (ends_with(path, ".pidx"))
		pidx_error_free(pidx_index_open(path, &index));
	bool opens = index;

	pidx_index_close(index);
	return opens;
}

/* Clearing opens no index, so that it gets past any damage. */
static bool describe(const struct listed *file, enum pidx_cache_action action, struct text *label)
{
	bool sound = file->is_index ? action == PIDX_CACHE_CLEAR || index_opens(file->path)
				    : cache_label(file->path, label);

	if (file->is_index)
		text_set(label, "%s%s", file->path, sound ? "" : " ");
	text_puts(label, sound ? "" : "(damaged)");
	return sound;
}

static struct pidx_error *visit_file(const struct listed *file, enum pidx_cache_action action,
				     uint64_t *left, pidx_cache_visitor *visit, void *context)
{
	SCOPED_TEXT raw = { 0 }, label = { 0 };

	if (is_being_written(file->path))
		return NULL;
	bool outdated = !describe(file, action, &raw) ||
			time(NULL) - file->status.st_mtime > UNUSED_SECONDS;

	if (action == PIDX_CACHE_PRUNE && !outdated && fits(file, left))
		return NULL;
	if (action != PIDX_CACHE_LIST)
		TRY(remove_file(file->path));
	text_escape(&label, text_string(&raw), ESCAPE_TERMINAL);
	const char *name = file->is_index ? "" : path_base(file->path);
	name += name[0] == '.';
	visit(context, &(struct pidx_cache_entry){
			       .build_id = text_set(&raw, "%.*s",
						    (int)strspn(name, "0123456789abcdef"), name),
			       .binary = text_string(&label),
			       .bytes = (uint64_t)file->status.st_size,
			       .last_used = file->status.st_mtime,
			       .is_index = file->is_index,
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
	TRY(list_files(folder.bytes, false, &listing));
	TRY(list_indexes(folder.bytes, &listing));
	vec_sort(&listing.files, compare_use);
	vec_each(file, &listing.files)
		TRY(visit_file(file, action, &left, visit, context));
	for (size_t i = 0; action != PIDX_CACHE_LIST && i < listing.index_folders.count; i++)
		rmdir(listing.index_folders.at[i]); /* if it is empty */
	return NULL;
}
