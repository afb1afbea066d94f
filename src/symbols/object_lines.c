#include "symbols/object_lines.h"

struct pidx_error *object_lines_create(struct finder *finder, const struct binary *binary,
				       const struct object *object, struct object_lines **out)
{
	struct object_lines *lines = *out = calloc(1, sizeof(**out));

	if (!lines)
		return error_no_memory();
	TRY(line_source_find(finder, object, &lines->log, &lines->source));
	/* Thousands of tiny files are read sooner than their entries are written. */
	if (!lines->source.stamp || !finder->cache_folder.size || binary->injected ||
	    !object->build_id.size)
		return NULL;
	lines->key = (struct cache_key){ object->build_id, lines->source.stamp };
	return known_lines_load(finder->cache_folder.bytes, &lines->key, &lines->known);
}

void object_lines_destroy(struct object_lines *lines)
{
	if (!lines)
		return;
	line_source_close(&lines->source);
	known_lines_deinit(&lines->known);
	search_log_deinit(&lines->log);
	free(lines);
}
