#include "lookup/source.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"

#include <errno.h>
#include <unistd.h>
#include <xxhash.h>

enum {
	PIECE = 4096,
	END_PIECES = 16,
	MIDDLE_PIECES = 32
};

struct pidx_error *source_kind_by_head(const char *path, enum file_kind *kind,
				       enum lmdb_origin *origin)
{
	struct stat status;
	uint32_t head[PIECE / 4] = { 0 };
	SCOPED_FD fd = -1;

	*kind = FILE_OTHER;
	*origin = LMDB_NOT_ITS_FILE;
	if (stat(path, &status)) {
		*kind = FILE_MISSING;
		return errno == ENOENT ? NULL : error_system("%s", path);
	}
	if (!S_ISREG(status.st_mode))
		return NULL;
	TRY(file_open_regular(path, &fd));
	if (read(fd, head, sizeof(head)) < 0)
		return error_system("%s", path);
	if (memcmp(head, "PERFILE2", 8) == 0 || memcmp(head, "2ELIFREP", 8) == 0 ||
	    memcmp(head, "PERFFILE", 8) == 0)
		*kind = FILE_RECORDING;
	else if ((*origin = lmdb_origin_of(head)) != LMDB_NOT_ITS_FILE)
		*kind = FILE_INDEX;
	else if (!status.st_size || (ends_with(path, INDEX_SUFFIX) && !head[0] &&
				     memcmp(head, head + 1, sizeof(head) - 4) == 0))
		*kind = FILE_EMPTY;
	return NULL;
}

/* A part has no magic number. It is a data.N beside a recording named data. */
struct pidx_error *source_kind(const char *path, enum file_kind *kind)
{
	enum lmdb_origin origin;

	TRY(source_kind_by_head(path, kind, &origin));
	SCOPED(release_memory)
	char *real = *kind == FILE_OTHER || *kind == FILE_EMPTY ? realpath(path, NULL) : NULL;
	enum file_kind beside;
	uint64_t number;

	if (!real || !starts_with(path_base(real), "data.") ||
	    !parse_decimal(bytes_of(strrchr(real, '.') + 1), &number))
		return NULL;
	*strrchr(real, '.') = '\0';
	TRY(source_kind_by_head(real, &beside, &origin));
	if (beside == FILE_RECORDING && strcmp(path_base(real), "data") == 0)
		*kind = FILE_PART;
	return NULL;
}

static struct pidx_error *add_file(const char *path, struct source_identity *identity)
{
	const uint64_t most = 2 * END_PIECES + MIDDLE_PIECES;
	uint8_t piece[PIECE];
	struct stat status;
	SCOPED_FD fd = -1;

	TRY(file_open_regular(path, &fd));
	if (fstat(fd, &status))
		return error_system("%s", path);
	uint64_t pieces = ((uint64_t)status.st_size + PIECE - 1) / PIECE;

	identity->size += (uint64_t)status.st_size;
	for (uint64_t i = 0; i < most && i < pieces; i++) {
		uint64_t which = i;

		if (pieces > most && i >= END_PIECES)
			which = i < END_PIECES + MIDDLE_PIECES
					? (i - END_PIECES + 1) * pieces / (MIDDLE_PIECES + 1)
					: pieces - (most - i);
		ssize_t got = pread(fd, piece, PIECE, (off_t)(which * PIECE));
		if (got < 0)
			return error_system("%s", path);
		identity->hash = XXH3_64bits_withSeed(piece, (size_t)got, identity->hash);
	}
	return NULL;
}

struct pidx_error *source_identify(const char *path, struct source_identity *identity)
{
	SCOPED_TEXT part = { 0 };
	struct stat status;

	*identity = (struct source_identity){ 0 };
	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return add_file(path, identity);
	TRY(add_file(text_set(&part, "%s/data", path), identity));
	for (unsigned i = 0; access(text_set(&part, "%s/data.%u", path, i), F_OK) == 0; i++)
		TRY(add_file(part.bytes, identity));
	return text_check(&part);
}
