/* Memory that is handed out piece by piece and freed at once. Not for sharing between threads. */
#pragma once

#include "base/error.h"

enum {
	HUGE_PAGE = 2 << 20
};

/* Zeroes make an empty arena. */
struct arena {
	struct arena_block *blocks;
	char *next;
	size_t left, block_size;
};

#define SCOPED_ARENA SCOPED(arena_deinit) struct arena

/* Sets *out to `count` zeroed items, aligned to 8 bytes. */
#define arena_new(arena, out, count)                                                               \
	((*(out) = arena_alloc(arena, count, sizeof(**(out)))) ? NULL : error_no_memory())

void arena_deinit(struct arena *arena);
/* These return NULL when memory runs out. */
void *arena_alloc(struct arena *arena, size_t count, size_t item_size);
/* The copy is followed by a zero byte. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
MUST PRINTF(3) struct pidx_error *arena_printf(struct arena *arena, const char **out,
					       const char *format, ...);

/*
 * calloc for a table that is probed at random, or NULL. Its pages come in one go: one that is first
 * read and then written would fault twice, and interrupt the other threads.
 */
void *table_alloc(size_t count, size_t item_size);
/* The same, for a part of memory from calloc. */
void table_populate(void *table, size_t size);

enum {
	LARGE_ARRAY = HUGE_PAGE / 2
};

/* malloc for an array that is then filled, or NULL. A large one takes whole huge pages. */
void *array_alloc(size_t count, size_t item_size);
/* The same, with zeroes, for a struct that is filled over and over. */
void *buffer_alloc(size_t size);

/* Page faults cost more than the work done on a large fresh block; huge pages avoid them. */
void prefer_huge_pages(void *memory, size_t size);
