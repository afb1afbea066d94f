/* The table of the sources of rows, and the index that a query's source makes of the stored one. */
#pragma once

#include "base/crew.h"
#include "base/text.h"
#include "index/derived.h"

/* Zeroes make one that is not open. */
struct source {
	VEC(struct pidx_index *) parts; /* derived from those of the stored index */
	struct pidx_index *joined;	/* of those, if that is joined */
};

/* Checks the members of the query that choose its rows, and sets what the source implies. */
MUST struct pidx_error *source_choose(struct pidx_query *query, bool compares);
/* Replaces *index with one that has the query's rows, unless those are the samples. */
MUST struct pidx_error *source_open(struct source *source, const struct pidx_query *query,
				    struct jobs jobs, struct text *notes,
				    struct pidx_index **index);
void source_close(struct source *source);
