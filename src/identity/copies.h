/* Which real function an inlined one is a copy of, in one index and in several that are joined. */
#pragma once

#include "base/dict.h"
#include "index/format.h"

struct copies {
	struct index_function *functions;
	size_t count;
	const struct index_source *sources;
	size_t source_count;
	/* Of joined indexes. Binaries of one name then count as one, and so do source files. */
	const struct index_binary *binaries;
	const struct strings *strings;
};

/*
 * Sets `same_as` of each inlined function that has none, to the first real one with its symbol. One
 * whose name is not a symbol is a copy only of a function that has lines in its file; or, since an
 * index may lack lines, in a join of one that has none.
 */
MUST struct pidx_error *copies_relate(const struct copies *copies);
