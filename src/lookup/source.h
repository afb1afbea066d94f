/* Telling files apart without reading them whole. */
#pragma once

#include "base/error.h"
#include "index/format.h"
#include "index/lmdb_origin.h"

#define INDEX_SUFFIX ".pidx"

enum file_kind {
	FILE_MISSING,
	FILE_EMPTY, /* or an index whose pages a power cut left as zeroes */
	FILE_INDEX, /* or any other file of LMDB, from any host and version */
	FILE_RECORDING,
	FILE_PART, /* of a recording by perf record --threads */
	FILE_OTHER
};

/* By its first bytes. */
MUST struct pidx_error *source_kind(const char *path, enum file_kind *kind);
/* The same, but a part counts as another file, and it tells which LMDB has written an index. */
MUST struct pidx_error *source_kind_by_head(const char *path, enum file_kind *kind,
					    enum lmdb_origin *origin);
/* Of a recording's file or folder: its size, and a hash of its ends and of places between. */
MUST struct pidx_error *source_identify(const char *path, struct source_identity *identity);
