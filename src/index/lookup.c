/* From a path that the user gave to the index that answers for it. */
#include "base/text.h"
#include "index/reader.h"
#include "index/source.h"

#include <errno.h>

static struct pidx_error *refuse_stale(const struct pidx_index *index, const char *recording)
{
	SCOPED_TEXT command = { 0 };

	text_shell_word(&command, recording);
	if (strcmp(index_string(index, index->summary.source_path), "-") == 0)
		return error_new(
			"%s was built from a stream, not from %s; name it with -i, or run: pidx build %s%s",
			index->path, recording, text_string(&command),
			index_string(index, index->summary.options));
	return error_new("%s is out of date, and was built with options; run: pidx build %s%s",
			 index->path, text_string(&command),
			 index_string(index, index->summary.options));
}

/* Closes the index if it is stale and can simply be built again. */
static struct pidx_error *check_freshness(const char *recording, struct pidx_index **index)
{
	const struct index_summary *summary = &(*index)->summary;
	struct source_identity now;

	TRY(source_identify(recording, &now));
	if (now.size == summary->source.size && now.hash == summary->source.hash)
		return NULL;
	if (summary->options || strcmp(index_string(*index, summary->source_path), "-") == 0)
		return refuse_stale(*index, recording);
	pidx_index_close(*index);
	*index = NULL;
	return NULL;
}

struct pidx_error *pidx_index_for(const char *path, struct pidx_index **out)
{
	SCOPED_TEXT beside = { 0 };
	enum file_kind given, kept;

	*out = NULL;
	TRY(source_kind(path, &given));
	if (given == FILE_INDEX || given == FILE_FOREIGN_INDEX)
		return pidx_index_open(path, out);
	source_index_path(path, &beside);
	TRY(text_check(&beside));
	TRY(source_kind(beside.bytes, &kept));
	if (kept == FILE_MISSING || kept == FILE_EMPTY) {
		if (given == FILE_MISSING)
			return error_new("%s: %s", path, strerror(ENOENT));
		return ends_with(path, ".pidx") ? pidx_index_open(path, out) : NULL;
	}
	TRY(pidx_index_open(beside.bytes, out));
	struct pidx_error *error = given == FILE_MISSING ? NULL : check_freshness(path, out);

	if (error) {
		pidx_index_close(*out);
		*out = NULL;
	}
	return error;
}

const char *pidx_index_path(const struct pidx_index *index)
{
	return index->path;
}
