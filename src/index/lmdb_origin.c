#include "index/lmdb_origin.h"

#include <lmdb.h>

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

struct pidx_error *lmdb_origin_check(enum lmdb_origin origin, const char *path)
{
	/* The versions that led up to 1.0 were called 0.9.90. */
	const enum lmdb_origin own =
		MDB_VERSION_FULL >= MDB_VERINT(0, 9, 90) ? LMDB_FROM_1_0 : LMDB_BEFORE_1_0;

	if (origin == own)
		return NULL;
	if (origin == LMDB_NOT_ITS_FILE)
		return error_new("%s: not an index", path);
	if (origin == LMDB_OTHER_HOST)
		return error_new(
			"%s: an index from a host of another byte order or word size; build it here",
			path);
	return error_outdated(
		"%s: it was written with LMDB %s, whose files this pidx's %s cannot read; build it again, or convert it with that version's mdb_dump -n -a and this one's mdb_load -n",
		path, origin == LMDB_FROM_1_0 ? "1.0" : "0.9",
		origin == LMDB_FROM_1_0 ? "0.9" : "1.0");
}
