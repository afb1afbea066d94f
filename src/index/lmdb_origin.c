#include "index/lmdb_origin.h"

#include <lmdb.h>
#include <stdbool.h>
#include <stddef.h>

#define MAGIC 0xbeefc0de

/* A page begins with one size_t, or from 1.0 on with two, and 8 more bytes. Then come the magic
 * and the version of the data. */
enum lmdb_origin lmdb_origin_of(const uint32_t head[LMDB_HEAD_WORDS])
{
	for (size_t word = 3; word + 1 < LMDB_HEAD_WORDS; word++) {
		bool old = head[word + 1] == 1;

		if (head[word] == MAGIC && 4 * word == (old ? 1 : 2) * sizeof(size_t) + 8)
			return old ? LMDB_BEFORE_1_0 : LMDB_FROM_1_0;
		if (head[word] == MAGIC || head[word] == __builtin_bswap32(MAGIC))
			return LMDB_OTHER_HOST;
	}
	return LMDB_NOT_ITS_FILE;
}

/* The versions that led up to 1.0 were called 0.9.90. */
enum lmdb_origin lmdb_own_origin(void)
{
	return MDB_VERSION_FULL >= MDB_VERINT(0, 9, 90) ? LMDB_FROM_1_0 : LMDB_BEFORE_1_0;
}
