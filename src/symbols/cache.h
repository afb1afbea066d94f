/*
 * The symbol cache: one immutable, checksummed file per ready table. An entry is asked for only
 * after the files that it was made from have been found and checked, so it can change no answer.
 */
#pragma once

#include "base/build_id.h"
#include "base/text.h"
#include "symbols/symtab.h"

#define CACHE_SUFFIX ".symbols"

struct cache_key {
	struct build_id build_id;
	uint64_t sources; /* a hash of the stamps of the files */
};

enum {
	CACHE_PARTS = 4
};

#define CACHE_PART(vec)                                                                            \
	{                                                                                          \
		(const uint8_t *)(vec).at, (vec).count * sizeof(*(vec).at)                         \
	}

/* False if there is no whole entry. The parts lie in `backing`, which is to be closed either way.
 */
bool cache_read(const char *folder, const struct cache_key *key, struct mapped *backing,
		struct bytes parts[CACHE_PARTS]);
MUST struct pidx_error *cache_write(const char *folder, const struct cache_key *key,
				    const char *label, const struct bytes parts[CACHE_PARTS]);
/* The same for a table of symbols. Its string tables are not stored: set only those to load it. */
bool cache_load(const char *folder, const struct cache_key *key, struct symtab *symtab);
MUST struct pidx_error *cache_store(const char *folder, const struct cache_key *key,
				    const char *label, const struct symtab *symtab);
/* False if the file is no whole entry. */
bool cache_label(const char *path, struct text *label);
/* Removes the least recently used entries that exceed the bound. */
MUST struct pidx_error *cache_trim(const char *folder);
