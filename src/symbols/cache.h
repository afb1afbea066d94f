/*
 * The symbol cache: one immutable, checksummed file per ready table. An entry is asked for only
 * after the files that it was made from have been found and checked, so it can change no answer.
 */
#pragma once

#include "base/build_id.h"
#include "base/text.h"
#include "symbols/symtab.h"

struct cache_key {
	struct build_id build_id;
	uint64_t sources; /* a hash of the stamps of the files */
};

/* False if there is no sound entry. */
bool cache_load(const char *folder, const struct cache_key *key, struct symtab *symtab);
MUST struct pidx_error *cache_store(const char *folder, const struct cache_key *key,
				    const char *label, const struct symtab *symtab);
/* Removes the least recently used entries that exceed the bound. */
MUST struct pidx_error *cache_trim(const char *folder);
