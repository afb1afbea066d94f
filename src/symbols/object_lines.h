/* A binary's debug information, and what the cache knows of it. */
#pragma once

#include "symbols/line_cache.h"
#include "symbols/lines.h"

struct object_lines {
	struct line_source source;
	struct known_lines known;
	struct cache_key key;  /* without a build-id if the cache is not used */
	struct search_log log; /* to be joined to the object's */
};

/* Finds the files, and reads the cache. It needs no symbols yet. */
MUST struct pidx_error *object_lines_create(struct finder *finder, const struct binary *binary,
					    const struct object *object, struct object_lines **out);
void object_lines_destroy(struct object_lines *lines);
