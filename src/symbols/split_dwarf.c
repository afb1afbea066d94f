#include "symbols/split_dwarf.h"

#include "base/source_file.h"
#include "symbols/root.h"

struct package {
	struct place place;
	bool tried;
	struct split_file split;
};

struct search {
	struct split_files *files;
	struct line_table *table;
	struct split_unit *out;
	bool found;
	struct strings tried;
	struct text recorded; /* where the compiler wrote the .dwo file */
};

static void search_deinit(struct search *search)
{
	text_deinit(&search->recorded);
	strings_deinit(&search->tried);
}

void split_files_deinit(struct split_files *files)
{
	vec_each(package, &files->packages)
		split_file_close(&package->split);
	vec_deinit(&files->packages);
	vec_deinit(&files->by_name);
	arena_deinit(&files->arena);
	strings_deinit(&files->tried);
}

/* Where the binary was, and where its files have been found. NULL after the last. */
static const char *path_of_binary(const struct split_files *files, unsigned which)
{
	const struct located *found = &files->object->files;
	const char *const paths[] = {
		files->object->recorded_path, found->dwarf->path,
		found->runtime && found->runtime != found->dwarf ? found->runtime->path : NULL, NULL
	};

	return paths[which];
}

/* Sets `out` to where a path is or would be, and `*usable` if what is there may be trusted. */
static struct pidx_error *resolve(const struct split_files *files, const char *path, bool of_origin,
				  struct text *out, bool *usable)
{
	const char *root = files->finder->options->symfs;
	bool under_root = root && !of_origin && starts_with(path, root);
	struct pidx_error *error = root_resolve(of_origin || under_root ? root : NULL,
						path + (under_root ? strlen(root) : 0), out);

	if (error)
		text_set(out, "%s%s", of_origin && root ? root : "", path);
	else if (!root)
		error = path_check_owners(text_string(out),
					  files->finder->recording->status.st_uid);
	*usable = !error;
	return error_forgive(error);
}

static uint64_t hash_of_base(const char *path)
{
	return XXH3_64bits(path_base(path), strlen(path_base(path)));
}

static struct pidx_error *add_package(struct split_files *files, const char *path, bool of_origin)
{
	struct package package = { 0 };
	SCOPED_TEXT resolved = { 0 };
	bool usable;

	TRY(resolve(files, path, of_origin, &resolved, &usable));
	package.tried = !usable;
	vec_each(known, &files->packages)
		if (strcmp(known->place.path, text_string(&resolved)) == 0)
			return NULL;
	TRY(arena_printf(&files->arena, &package.place.path, "%s", text_string(&resolved)));
	return vec_push(&files->packages, package);
}

static struct pidx_error *list_candidates(struct split_files *files)
{
	const struct catalog *catalog = &files->finder->catalog;
	SCOPED(vec_deinit) vec_keyed spare = { 0 };
	SCOPED_TEXT path = { 0 };
	const char *binary;
	SCOPED_LOCK(&files->lock);

	if (files->has_listed)
		return NULL;
	files->has_listed = true;
	for (unsigned i = 0; (binary = path_of_binary(files, i)); i++)
		TRY(add_package(files, text_set(&path, "%s.dwp", binary), i == 0));
	TRY(add_package(files, text_set(&path, "/usr/lib/debug%s.dwp", path_of_binary(files, 0)),
			true));
	for (size_t i = 0; i < catalog->entries.count; i++) {
		const struct catalog_entry *entry = &catalog->entries.at[i];

		TRY(ends_with(entry->name, ".dwp")
			    ? vec_push(&files->packages, (struct package){ .place = entry->place })
			    : vec_push(&files->by_name,
				       (struct keyed){ hash_of_base(entry->name), i }));
	}
	return sort_keyed(&files->by_name, &spare);
}

static bool is_at(const char *path, const struct elf_file *file)
{
	struct stat status;

	return stat(path, &status) == 0 && file_stamp(&status) == file->stamp;
}

/*
 * clang leaves lines out of a unit's id too. So a file that was written after the binary, where the
 * build writes it, is another build's if a source has changed in between.
 */
static struct pidx_error *is_rebuilt(struct search *search, const struct elf_file *split,
				     bool *rebuilt)
{
	uint64_t built = file_time(&search->files->object->files.dwarf->mapped.status),
		 written = file_time(&split->mapped.status);
	SCOPED_TEXT package = { 0 };
	SCOPED_ARENA arena = { 0 };
	SCOPED(line_table_deinit) struct line_table table = { 0 };
	const struct line_file *file;
	struct stat status;

	*rebuilt = false;
	if (search->files->finder->options->symfs || !built || written <= built ||
	    (!is_at(text_string(&search->recorded), split) &&
	     !is_at(text_set(&package, "%s.dwp", path_of_binary(search->files, 0)), split)))
		return NULL;
	line_table_open(search->table->unit, &table);
	for (size_t i = 0; !*rebuilt && (!i || i < table.files.count); i++) {
		TRY(line_table_file(&table, i, &arena, &file));
		*rebuilt = file && stat(file->path, &status) == 0 && file_time(&status) > built &&
			   file_time(&status) <= written &&
			   !(file->md5 && source_file_has_md5(file->path, file->md5));
	}
	return NULL;
}

static struct pidx_error *try_file(struct search *search, const struct split_file *split)
{
	bool rebuilt = false;

	TRY(split_unit_open(&split->sections, search->table->unit, &search->files->object->symtab,
			    search->out, &search->found));
	if (search->found)
		TRY(is_rebuilt(search, split->file, &rebuilt));
	search->found &= !rebuilt;
	return NULL;
}

static struct pidx_error *open_package(struct split_files *files, struct package *package)
{
	SCOPED_LOCK(&files->lock);

	if (package->tried)
		return NULL;
	package->tried = true;
	return error_forgive(split_file_open(&package->place, &package->split));
}

static struct pidx_error *try_place(struct search *search, const struct place *place)
{
	struct split_file *own = &search->out->own;

	if (search->found)
		return NULL;
	split_file_close(own);
	TRY(error_forgive(split_file_open(place, own)));
	return own->file ? try_file(search, own) : NULL;
}

static struct pidx_error *try_path(struct search *search, const char *path, bool of_origin)
{
	SCOPED_TEXT resolved = { 0 };
	size_t known = search->tried.pool.count;
	uint32_t listed;
	bool usable;

	if (search->found)
		return NULL;
	TRY(resolve(search->files, path, of_origin, &resolved, &usable));
	TRY(strings_add(&search->tried, text_string(&resolved), &listed));
	return usable && listed >= known
		       ? try_place(search, &(struct place){ .path = text_string(&resolved) })
		       : NULL;
}

static struct pidx_error *try_paths(struct search *search, const char *folder, const char *name)
{
	SCOPED_TEXT path = { 0 };
	const char *recorded = text_string(&search->recorded),
		   *own = path_of_binary(search->files, 0),
		   *found = path_of_binary(search->files, 1), *binary;

	if (recorded[0] == '/')
		TRY(try_path(search, recorded, true));
	/* The binary may lie under another root, such as that of a container. */
	if (recorded[0] == '/' && ends_with(found, own))
		TRY(try_path(search,
			     text_set(&path, "%.*s%s", (int)(strlen(found) - strlen(own)), found,
				      recorded),
			     false));
	for (unsigned i = 0; (binary = path_of_binary(search->files, i)); i++) {
		int length = (int)(path_base(binary) - binary);

		if (folder[0] != '/')
			TRY(try_path(search,
				     text_set(&path, "%.*s%s/%s", length, binary, folder, name),
				     i == 0));
		TRY(try_path(search, text_set(&path, "%.*s%s", length, binary, name), i == 0));
		TRY(try_path(search, text_set(&path, "%.*s%s", length, binary, path_base(name)),
			     i == 0));
	}
	return NULL;
}

static void keep_tried(struct search *search)
{
	struct split_files *files = search->files;
	SCOPED_LOCK(&files->lock);
	struct strings former = files->tried;

	if (former.pool.count && files->first_missing < search->table->unit->start)
		return;
	files->first_missing = search->table->unit->start;
	files->tried = search->tried;
	search->tried = former;
}

struct pidx_error *split_unit_find(struct split_files *files, struct line_table *table,
				   struct split_unit *out, bool *found)
{
	const char *name = debug_string(&table->unit->root, AT_DWO_NAME),
		   *folder = debug_string(&table->unit->root, AT_COMP_DIR);
	SCOPED(search_deinit) struct search search = { .files = files, .table = table, .out = out };
	const vec_keyed *named = &files->by_name;

	*found = false;
	if (!files->finder || !name)
		return NULL;
	folder = folder ? folder : ".";
	text_set(&search.recorded, "%s%s%s", name[0] == '/' ? "" : folder,
		 name[0] == '/' ? "" : "/", name);
	TRY(list_candidates(files));
	for (size_t i = 0; i < files->packages.count && !search.found; i++) {
		struct package *package = &files->packages.at[i];

		TRY(open_package(files, package));
		if (package->split.file)
			TRY(try_file(&search, &package->split));
	}
	uint64_t hash = hash_of_base(name);

	for (size_t at = COUNT_BEFORE(named->at, named->count, item, item->key < hash);
	     at < named->count && named->at[at].key == hash; at++)
		TRY(try_place(&search,
			      &files->finder->catalog.entries.at[named->at[at].value].place));
	TRY(try_paths(&search, folder, name));
	*found = search.found;
	if (!*found)
		keep_tried(&search);
	return NULL;
}

void split_files_await(const struct split_files *files, struct search_log *log)
{
	const struct strings *tried = &files->tried;

	vec_each(package, &files->packages)
		if (!package->place.member)
			search_log_note_file(log, package->place.path);
	for (size_t at = 1; at < tried->pool.count; at += strlen(tried->pool.at + at) + 1)
		search_log_note_file(log, tried->pool.at + at);
}
