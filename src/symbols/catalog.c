#include "symbols/catalog.h"

#include "base/text.h"

#include <dirent.h>
#include <unistd.h>

enum {
	MOST_FOLDERS_NOTED = 64 /* each query looks at them */
};

/* A build-id cache keeps /opt/x as opt/x/BUILD-ID/elf. */
static size_t length_without_cache_tail(const char *path, struct build_id *id)
{
	const char *base = path_base(path), *folder = base > path ? base - 1 : path;

	while (folder > path && folder[-1] != '/')
		folder--;
	size_t digits = strspn(folder, "0123456789abcdef");
	if (folder == path || digits < 16 || folder + digits + 1 != base)
		return strlen(path);
	if (strcmp(base, "kallsyms") == 0) {
		*id = (struct build_id){
			.size = (uint32_t)(digits / 2 < BUILD_ID_MAX ? digits / 2 : BUILD_ID_MAX)
		};
		for (size_t i = 0; i < id->size; i++)
			id->bytes[i] = (uint8_t)strtoul(
				(char[]){ folder[2 * i], folder[2 * i + 1], 0 }, NULL, 16);
	} else if (strcmp(base, "elf") != 0 && strcmp(base, "debug") != 0 &&
		   strcmp(base, "vdso") != 0) {
		return strlen(path);
	}
	return (size_t)(folder - 1 - path);
}

static struct pidx_error *add_entry(struct catalog *catalog, struct place place)
{
	struct catalog_entry entry = { .place = place };
	size_t length = length_without_cache_tail(place.path, &entry.build_id);

	entry.surveyed = entry.build_id.size;
	TRY(arena_printf(&catalog->arena, &entry.name, "%.*s", (int)length, place.path));
	TRY(arena_printf(&catalog->arena, &entry.place.path, "%s", place.path));
	return vec_push(&catalog->entries, entry);
}

struct listing {
	struct dirent **at;
	int count; /* negative if the folder cannot be read */
};

static void listing_deinit(struct listing *listing)
{
	for (int i = 0; i < listing->count; i++)
		free(listing->at[i]);
	free(listing->at);
}

static int is_below(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

/* It follows no link to a folder, so PATH_MAX bounds its depth. */
// NOLINTNEXTLINE(misc-no-recursion)
static struct pidx_error *add_folder(struct catalog *catalog, const char *folder)
{
	SCOPED(listing_deinit) struct listing listing = { 0 };
	SCOPED_TEXT room = { 0 };
	struct stat status;

	if (catalog->folders.files.count < MOST_FOLDERS_NOTED)
		search_log_note_file(&catalog->folders, folder);
	listing.count = scandir(folder, &listing.at, is_below, compare_names);
	for (int i = 0; i < listing.count; i++) {
		const char *path =
			text_set(&room, "%s%s%s", folder, ends_with(folder, "/") ? "" : "/",
				 listing.at[i]->d_name);

		if (lstat(path, &status))
			continue;
		if (S_ISDIR(status.st_mode))
			TRY(add_folder(catalog, path));
		else if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))
			TRY(add_entry(catalog, (struct place){ .path = path }));
	}
	return text_check(&room);
}

struct pidx_error *catalog_add(struct catalog *catalog, const char *path,
			       const char *scratch_beside)
{
	SCOPED_MAPPED file = { 0 };
	struct stat status;

	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return add_folder(catalog, path);
	TRY(mapped_open(path, &file));
	if (bytes_start_with(file.bytes, ELFMAG) || ends_with(path, ".map") ||
	    ends_with(path, ".dump")) {
		TRY(add_entry(catalog, (struct place){ .path = path }));
		catalog->entries.at[catalog->entries.count - 1].named = true;
		return NULL;
	}
	search_log_note_file(&catalog->folders, path);
	if (catalog->scratch_fd <= 0)
		TRY(file_scratch(scratch_beside, &catalog->scratch_fd));
	return error_in(archive_list(catalog, path, add_entry), "%s", path);
}

void catalog_deinit(struct catalog *catalog)
{
	if (catalog->scratch_fd > 0)
		close(catalog->scratch_fd);
	vec_deinit(&catalog->entries);
	search_log_deinit(&catalog->folders);
	arena_deinit(&catalog->arena);
}

static struct pidx_error *survey(struct catalog_entry *entry)
{
	SCOPED_ELF *file = NULL;

	entry->surveyed = true;
	TRY(elf_file_open(&entry->place, &file));
	entry->is_elf = true;
	entry->build_id = file->build_id;
	return NULL;
}

struct pidx_error *catalog_by_id(struct catalog *catalog, const struct build_id *id,
				 const char *base_name, bool hinted, catalog_matches *out)
{
	struct build_id_text text = build_id_text(id);
	SCOPED_LOCK(&catalog->lock);

	out->count = 0;
	vec_each(entry, &catalog->entries) {
		/* .build-id folders split the first two digits off. */
		if (hinted != (starts_with(path_base(entry->name), base_name) ||
			       strstr(entry->place.path, text.hex + 2)))
			continue;
		if (!entry->surveyed)
			TRY(error_forgive(survey(entry)));
		if (build_id_equal(&entry->build_id, id))
			TRY(vec_push(out, entry));
	}
	return NULL;
}

static size_t shared_components(const char *a, const char *b)
{
	size_t left_a = strlen(a), left_b = strlen(b), shared = 0;

	for (; left_a && left_b && a[left_a - 1] == b[left_b - 1]; left_a--, left_b--)
		shared += a[left_a - 1] == '/';
	bool at_start_a = !left_a || a[left_a - 1] == '/',
	     at_start_b = !left_b || b[left_b - 1] == '/';
	return shared + (at_start_a && at_start_b && a[left_a] != '/');
}

struct pidx_error *catalog_by_name(const struct catalog *catalog, const char *path,
				   catalog_matches *out)
{
	size_t most = 1;

	out->count = 0;
	vec_each(entry, &catalog->entries) {
		size_t shared = shared_components(entry->name, path);

		if (shared > most) {
			most = shared;
			out->count = 0;
		}
		if (shared == most)
			TRY(vec_push(out, entry));
	}
	return NULL;
}
