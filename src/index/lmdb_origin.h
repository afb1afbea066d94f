/* Why LMDB refuses a file. It says only that the file is invalid, so the first bytes must tell. */
#pragma once

#include <stdint.h>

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
/* Of the files that the linked library writes. */
enum lmdb_origin lmdb_own_origin(void);
