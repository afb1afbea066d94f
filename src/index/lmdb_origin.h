/* Why LMDB refuses a file. It says only that the file is invalid, so the first bytes must tell. */
#pragma once

#include "base/error.h"

enum {
	LMDB_HEAD_WORDS = 8
};

enum lmdb_origin {
	LMDB_NOT_ITS_FILE,
	LMDB_OTHER_HOST, /* of another byte order or word size */
	LMDB_BEFORE_1_0,
	LMDB_FROM_1_0,
};

enum lmdb_origin lmdb_origin_of(const uint32_t head[LMDB_HEAD_WORDS]);
/* Fails if the linked library cannot read the files of that origin, and says what to do. */
MUST struct pidx_error *lmdb_origin_check(enum lmdb_origin origin, const char *path);
