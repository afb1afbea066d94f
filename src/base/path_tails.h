/* Paths by their last parts: telling those of one base name apart, and knowing them in another
 * folder. */
#pragma once

#include "base/vec.h"

struct listed_path {
	const char *path;
	uint32_t group;	  /* only paths of one group are compared */
	bool in_base;	  /* its side, in a pairing */
	const char *tail; /* within `path` */
	const struct listed_path *partner;
};

typedef VEC(struct listed_path) listed_paths;

/* Sets each tail to the fewest last parts that no other of these distinct paths ends in. */
MUST struct pidx_error *paths_shorten(listed_paths *paths);
/* Makes partners of two paths that are each the only one of its side with some tail. */
MUST struct pidx_error *paths_pair(listed_paths *paths);
