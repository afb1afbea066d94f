/* The call tree under each of a report's roots. */
#pragma once

#include "query/speller.h"

struct path {
	const uint32_t *labels;
	uint32_t length;
	uint32_t group; /* its root's number plus one, or 0 to leave it out; then scratch space */
	struct pidx_weight weight;
};

typedef VEC(struct path) paths;

/* Keeps the labels of some steps in a worker's memory, after that of the thread if there is one. */
MUST struct pidx_error *path_keep(struct report *report, unsigned worker, struct spelling spelling,
				  bool root_first, const uint32_t *thread, struct path *path);
MUST struct pidx_error *trees_grow(struct report *report, const paths *all);
/* Gathers the stacks of the rows that have roots, and grows their trees. */
MUST struct pidx_error *trees_make(struct report *report);
