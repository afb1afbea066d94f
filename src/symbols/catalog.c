#include "symbols/catalog.h"

#include "base/text.h"

#include <fts.h>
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

static void close_walk(FTS **walk)
{
	if (*walk)
		fts_close(*walk);
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static struct pidx_error *add_folder(struct catalog *catalog, const char *path)
{
	char *const roots[] = { (char *)path, NULL };
	SCOPED(close_walk)
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);

	if (!walk)
		return error_system("%s", path);
	for (const FTSENT *found; (found = fts_read(walk));)
		if (found->fts_info == FTS_D && catalog->folders.files.count < MOST_FOLDERS_NOTED)
			search_log_note_file(&catalog->folders, found->fts_path);
		else if (found->fts_info == FTS_F || found->fts_info == FTS_SL)
			TRY(add_entry(catalog, (struct place){ .path = found->fts_path }));
	return NULL;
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
