/* From a path that the user gave to the index that answers for it. */
#include "lookup/lookup.h"

#include "base/file.h"
#include "base/hash.h"
#include "index/reader.h"
#include "lookup/recipe.h"
#include "lookup/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* Where a recording's index may be. An empty one is no place. */
struct places {
	struct text cached; /* only if the index cannot be written beside the recording */
	struct text beside; /* unless what is there is not to be read */
	bool is_taken;	    /* something was beside it when its owner was checked */
};

static void places_deinit(struct places *places)
{
	text_deinit(&places->cached);
	text_deinit(&places->beside);
}

static bool may_replace(const char *path, const char *folder)
{
	struct stat file, above;

	if (faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS))
		return false;
	return !geteuid() || lstat(path, &file) || file.st_uid == geteuid() ||
	       stat(folder, &above) || !(above.st_mode & S_ISVTX);
}

static bool fails(struct pidx_error *error)
{
	pidx_error_free(error);
	return error;
}

/* Whoever could have replaced the recording is trusted with its index too. */
static bool is_planted(const char *index, const char *recording)
{
	struct stat status;

	if (stat(recording, &status))
		return fails(path_check_owners(index, 0));
	return fails(path_check_owners(index, status.st_uid)) &&
	       !fails(path_check_owners(recording, status.st_uid));
}

static struct pidx_error *find_places(const char *recording, struct places *places)
{
	SCOPED_TEXT folder = { 0 };
	size_t length = strlen(recording);
	struct stat status;

	while (length > 1 && recording[length - 1] == '/')
		length--;
	const char *beside = text_set(&places->beside, "%.*s" INDEX_SUFFIX, (int)length, recording);
	TRY(text_check(&places->beside));
	places->is_taken = lstat(beside, &status) == 0;
	bool planted = places->is_taken && is_planted(beside, recording);

	path_folder(&folder, beside);
	if (!planted && may_replace(beside, text_string(&folder)))
		return NULL;
	SCOPED(release_memory) char *real = realpath(text_string(&folder), NULL);

	if (real)
		path_of_cache(&places->cached);
	if (real && places->cached.size)
		text_printf(&places->cached, "/indexes/%016" PRIx64 "/%s",
			    (uint64_t)XXH3_64bits(real, strlen(real)), path_base(beside));
	if (planted || (places->cached.size && faccessat(AT_FDCWD, beside, R_OK, AT_EACCESS)))
		places->beside.size = 0;
	return text_check(&places->cached);
}

struct pidx_error *lookup_default_output(const char *recording, struct text *out)
{
	SCOPED(places_deinit) struct places places = { 0 };

	TRY(find_places(recording, &places));
	if (!places.cached.size && !places.beside.size)
		return error_new("%s: another user owns the index beside it; name a place with -o",
				 recording);
	text_set(out, "%s", text_string(places.cached.size ? &places.cached : &places.beside));
	if (places.cached.size)
		TRY(error_in(
			path_make_folders(places.cached.bytes),
			"%s: its index can go neither beside it nor to the cache, so name a place with pidx build -o",
			recording));
	return text_check(out);
}

/* Other programs use LMDB too. An index that no longer opens is known by its name. */
static bool is_ours(const char *path)
{
	struct pidx_index *index = NULL;
	bool ours = ends_with(path, INDEX_SUFFIX) || !fails(pidx_index_open(path, &index));

	pidx_index_close(index);
	return ours;
}

struct pidx_error *lookup_check_output(const char *path)
{
	enum file_kind kind;
	struct stat status;

	TRY(source_kind(path, &kind));
	/* The rename would replace a link itself, such as /dev/stdout. */
	bool is_link = lstat(path, &status) == 0 && S_ISLNK(status.st_mode);

	if (kind == FILE_INDEX ? is_ours(path)
			       : (kind == FILE_MISSING || kind == FILE_EMPTY) && !is_link)
		return NULL;
	return error_new("%s exists and is not an index, so it is not overwritten", path);
}

static struct pidx_error *refuse_stale(const struct pidx_index *index, const char *recording)
{
	SCOPED_TEXT command = { 0 };

	text_shell_word(&command, recording);
	if (strcmp(index_string(index, index->summary.source_path), "-") == 0)
		return error_new(
			"%s was built from a stream, not from %s; name it with -i, or run: pidx build %s%s",
			index->path, recording, text_string(&command),
			index_string(index, index->summary.options));
	return error_new("%s is out of date, and was built with options%s; run: pidx build %s%s",
			 index->path,
			 strcmp(index_string(index, index->summary.source_path), recording) == 0
				 ? ""
				 : ", whose paths start from where that was done",
			 text_string(&command), index_string(index, index->summary.options));
}

/* Closes the index if it is stale and can simply be built again. */
static struct pidx_error *check_freshness(const char *recording, bool has_options,
					  struct pidx_index **index)
{
	const struct index_summary *summary = &(*index)->summary;
	struct source_identity now;

	TRY(source_identify(recording, &now));
	if (now.size == summary->source.size && now.hash == summary->source.hash)
		return NULL;
	if ((summary->options && !has_options) ||
	    strcmp(index_string(*index, summary->source_path), "-") == 0)
		return refuse_stale(*index, recording);
	pidx_index_close(*index);
	*index = NULL;
	return NULL;
}

/* `recording` is NULL if it is gone. */
static struct pidx_error *open_kept(struct text *place, const char *recording, bool has_options,
				    struct pidx_index **out)
{
	enum file_kind kind;

	if (*out || !place->size)
		return NULL;
	TRY(source_kind(place->bytes, &kind));
	if (kind == FILE_MISSING || kind == FILE_EMPTY)
		return NULL;
	struct pidx_error *error = pidx_index_open(place->bytes, out);

	/* One of another LMDB is as good as none. */
	if (error && recording && pidx_error_kind(error) == PIDX_OUTDATED) {
		pidx_error_free(error);
		return NULL;
	}
	if (!error && recording)
		error = check_freshness(recording, has_options, out);
	if (error) {
		pidx_index_close(*out);
		*out = NULL;
	}
	return error;
}

struct pidx_error *lookup_index(const char *path, bool has_options, struct pidx_index **out)
{
	SCOPED(places_deinit) struct places places = { 0 };
	enum file_kind given;

	*out = NULL;
	TRY(source_kind(path, &given));
	if (given == FILE_INDEX)
		return pidx_index_open(path, out);
	TRY(find_places(path, &places));
	TRY(open_kept(&places.cached, given == FILE_MISSING ? NULL : path, has_options, out));
	if (*out) /* `pidx cache prune` goes by this */
		utimensat(AT_FDCWD, places.cached.bytes, NULL, 0);
	if (places.is_taken)
		TRY(open_kept(&places.beside, given == FILE_MISSING ? NULL : path, has_options,
			      out));
	if (*out)
		return NULL;
	if (given == FILE_MISSING)
		return error_new("%s: %s", path, strerror(ENOENT));
	return given != FILE_RECORDING && ends_with(path, INDEX_SUFFIX) ? pidx_index_open(path, out)
									: NULL;
}

struct pidx_error *pidx_index_for(const char *path, struct pidx_index **out)
{
	struct recipe recipe = { 0 };
	enum file_kind given;

	*out = NULL;
	TRY(source_kind(path, &given));
	TRY(lookup_index(path, false, out));
	if (!*out || given == FILE_INDEX || given == FILE_MISSING || (*out)->summary.options)
		return NULL;
	struct pidx_error *error = recipe_check(*out, &recipe);

	if (error || (recipe.turned_up && !recipe.changed)) {
		pidx_index_close(*out);
		*out = NULL;
	}
	return error;
}

const char *pidx_index_path(const struct pidx_index *index)
{
	return index->path;
}
