#include "query/code/source_text.h"

#include "base/parse.h"
#include "base/source_file.h"
#include "base/text.h"

struct known_source {
	struct source_key {
		uint32_t binary, file;
	} key;
	struct index_source_file evidence;
};

/* Binaries that have one file, and the same evidence on it, share its text. */
struct opened_source {
	struct index_source_file key;
	struct source_text text;
};

struct search {
	const struct index_source_file *evidence;
	struct stat at_own_path;
	struct source_text *text;
};

void source_texts_deinit(struct source_texts *texts)
{
	vec_each(opened, &texts->opened) {
		mapped_close(&opened->text.file);
		vec_deinit(&opened->text.line_ends);
	}
	dict_deinit(&texts->opened);
	dict_deinit(&texts->known);
}

/* A copy is always newer, so without a checksum one that the user points to is taken on trust. */
static enum pidx_source_state judge(const struct search *search, const struct mapped *file)
{
	const struct index_source_file *evidence = search->evidence;
	uint8_t hash[MD5_SIZE];

	switch (evidence->check) {
	case CHECK_BY_MD5:
		return bytes_have_md5(file->bytes, evidence->digest) ? PIDX_SOURCE_VERIFIED
								     : PIDX_SOURCE_CHANGED;
	case CHECK_BY_HASH:
		source_file_hash(file->bytes, hash);
		return memcmp(hash, evidence->digest, sizeof(hash)) == 0 ? PIDX_SOURCE_OLDER
									 : PIDX_SOURCE_CHANGED;
	case CHECK_BY_TIME:
		if (file_time(&file->status) <= evidence->built)
			return PIDX_SOURCE_OLDER;
		if (file->status.st_dev == search->at_own_path.st_dev &&
		    file->status.st_ino == search->at_own_path.st_ino)
			return PIDX_SOURCE_NEWER;
	}
	return PIDX_SOURCE_UNVERIFIED;
}

static struct pidx_error *try_path(struct search *search, const char *path)
{
	struct source_text *text = search->text;

	if (text->file.bytes.size)
		return NULL;
	TRY(error_forgive(mapped_open(path, &text->file)));
	if (!text->file.bytes.size)
		return NULL;
	text->state = judge(search, &text->file);
	if (text->state == PIDX_SOURCE_NEWER || text->state == PIDX_SOURCE_CHANGED)
		mapped_close(&text->file);
	return NULL;
}

/* OLD=NEW replaces the start of the path. A plain folder is tried with ever less of the path. */
static struct pidx_error *find(struct search *search, const char *folders, const char *path)
{
	struct bytes rest = folders ? bytes_of(folders) : (struct bytes){ 0 };
	SCOPED_TEXT moved = { 0 };

	search->text->state = PIDX_SOURCE_MISSING;
	if (stat(path, &search->at_own_path))
		search->at_own_path = (struct stat){ 0 };
	for (struct bytes folder, old; parse_field(&rest, ',', &folder);) {
		parse_field(&folder, '=', &old);
		if (folder.data && strncmp(path, (const char *)old.data, old.size) == 0)
			TRY(try_path(search, text_set(&moved, "%.*s%s", BYTES_ARGUMENTS(folder),
						      path + old.size)));
		for (const char *tail = path; !folder.data && tail; tail = strchr(tail + 1, '/'))
			TRY(try_path(search,
				     text_set(&moved, "%.*s/%s", BYTES_ARGUMENTS(old), tail)));
	}
	return try_path(search, path);
}

static struct pidx_error *list_evidence(struct source_texts *texts)
{
	const struct index_source_file *all = texts->index->tables.source_files;
	struct known_source *known;

	for (size_t i = 0; i < index_count(texts->index, ARRAY_SOURCE_FILES); i++) {
		TRY(dict_get(&texts->known, &((struct source_key){ all[i].binary, all[i].file }),
			     &known));
		known->evidence = all[i];
	}
	return NULL;
}

/* For a file that the index says nothing of. The build was no later than any of these files. */
static struct index_source_file evidence_from_times(const struct pidx_index *index, uint32_t binary,
						    uint32_t file)
{
	const struct pidx_index *part = index_part_of(index, ARRAY_BINARIES, binary)->index;
	const char *const paths[] = { part->path, index_string(part, part->summary.source_path),
				      index_string(index, index->tables.binaries[binary].path) };
	struct index_source_file evidence = { .built = UINT64_MAX,
					      .file = file,
					      .check = CHECK_BY_TIME };
	struct stat status;

	for (size_t i = 0; i < COUNT_OF(paths); i++)
		if (stat(paths[i], &status) == 0 && file_time(&status) &&
		    file_time(&status) < evidence.built)
			evidence.built = file_time(&status);
	return evidence;
}

static struct pidx_error *evidence_on(struct source_texts *texts, struct source_key key,
				      struct index_source_file *out)
{
	struct known_source *known;

	if (!texts->known.count)
		TRY(list_evidence(texts));
	size_t count = texts->known.count;

	TRY(dict_get(&texts->known, &key, &known));
	if (texts->known.count > count)
		known->evidence = evidence_from_times(texts->index, key.binary, key.file);
	*out = known->evidence;
	return NULL;
}

struct pidx_error *source_text_of(struct source_texts *texts, uint32_t binary, uint32_t file,
				  struct source_text **out)
{
	struct index_source_file evidence;
	size_t count = texts->opened.count;
	struct opened_source *opened;

	TRY(evidence_on(texts, (struct source_key){ binary, file }, &evidence));
	evidence.binary = 0;
	TRY(dict_get(&texts->opened, &evidence, &opened));
	*out = &opened->text;
	return texts->opened.count > count && *index_string(texts->index, file)
		       ? find(&(struct search){ .evidence = &evidence, .text = *out },
			      texts->folders, index_string(texts->index, file))
		       : NULL;
}

struct pidx_error *source_text_line(struct source_text *text, uint64_t number, struct bytes *line)
{
	const struct bytes all = text->file.bytes;
	vec_u64 *ends = &text->line_ends;

	*line = (struct bytes){ 0 };
	while (ends->count < number) {
		size_t start = ends->count ? (size_t)ends->at[ends->count - 1] + 1 : 0;

		if (start >= all.size)
			return NULL;
		const uint8_t *end = memchr(all.data + start, '\n', all.size - start);

		TRY(vec_push(ends, end ? (size_t)(end - all.data) : all.size));
	}
	uint64_t start = number > 1 ? ends->at[number - 2] + 1 : 0;

	if (number)
		bytes_slice(all, start, ends->at[number - 1] - start, line);
	return NULL;
}
