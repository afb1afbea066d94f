/* What is known of the source of one address, wherever that comes from. */
#pragma once

#include "base/vec.h"

struct source_place {
	const char *file; /* NULL if unknown */
	uint32_t line;
};

struct inlined_call {
	const char *function; /* mangled, if it has such a name */
	struct source_place call_site;
	struct source_place declared;	   /* if it has none: other functions may have its name */
	const struct inlined_call *within; /* NULL if the call is in the real function */
};

struct covered_range {
	uint64_t start, end;
};

typedef VEC(struct covered_range) covered_ranges;

enum split_state {
	NOT_SPLIT,
	SPLIT_FOUND,
	SPLIT_MISSING,
};

struct line_query {
	uint64_t address;
	uint64_t unit; /* where its compilation unit is, plus one; 0 if it has none */

	struct source_place place;
	const char *md5;		    /* of that file, in hexadecimal; NULL if unknown */
	const struct inlined_call *inlined; /* the innermost */
	/* How calls name the real function where they inline it, if that is not by its symbol. */
	const struct inlined_call *as_inlined;
	uint32_t alias; /* which of its symbol's aliases the answer is about; 0 for itself */
	enum split_state split;
};

static inline size_t queries_before(const struct line_query *queries, size_t count,
				    uint64_t address)
{
	return COUNT_BEFORE(queries, count, query, query->address < address);
}
