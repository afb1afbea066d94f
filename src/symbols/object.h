/* A binary with its files found, and then its symbols read. */
#pragma once

#include "symbols/cache.h"
#include "symbols/locate.h"

/* `size` bytes at an offset in the binary (see struct mapping) lie at `address` in its file. */
struct segment {
	uint64_t offset, size, address;
};

/* Zeroes make one that names nothing. */
struct object {
	const char *recorded_path;
	struct located files;
	VEC(struct segment) segments; /* without any, offsets are addresses */
	struct symtab symtab;
	struct build_id build_id; /* of the files found */
	struct search_log log;
	struct cache_key unstored; /* if its `sources` is not 0, the cache lacks the symbols */
	/* The kernel's list, if object_name is to make the table from that. Few need all of it. */
	const struct kallsyms *kallsyms;
	uint64_t kallsyms_shift;
	bool symbols_wait; /* for object_name */
};

MUST struct pidx_error *object_load(struct finder *finder, const struct binary *binary,
				    const rejections *rejected, struct object *object);
/* Unwinding mostly does without the symbols of a program or library, so they are read apart. */
MUST struct pidx_error *object_name(struct finder *finder, const struct binary *binary,
				    struct object *object);
void object_deinit(struct object *object);
/* False if no segment holds the offset. Then the address is the offset. */
bool object_address(const struct object *object, uint64_t offset, uint64_t *address);
