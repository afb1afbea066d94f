#include "base/arena.h"

#include "base/text.h"

#include <linux/mman.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	FIRST_BLOCK = 4096,
	LARGEST_BLOCK = 16 << 20,
	SMALL_TABLE = 32 << 10
};

struct arena_block {
	struct arena_block *earlier;
	uint64_t memory[];
};

void prefer_huge_pages(void *memory, size_t size)
{
	if (size < HUGE_PAGE)
		return;
	/* From the start of the page: a mapping that is advised in part can no longer be moved. */
	size_t slack = (uintptr_t)memory % (size_t)getpagesize();
	madvise((char *)memory - slack, size + slack, MADV_HUGEPAGE);
}

void *array_alloc(size_t count, size_t item_size)
{
	size_t size;

	if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
		return NULL;
	if (size < LARGE_ARRAY)
		return malloc(size);
	size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
	void *array = aligned_alloc(HUGE_PAGE, size);

	if (array)
		prefer_huge_pages(array, size);
	return array;
}

void *buffer_alloc(size_t size)
{
	void *buffer = array_alloc(1, size);

	return buffer ? memset(buffer, 0, size) : NULL;
}

void table_populate(void *table, size_t size)
{
	size_t slack = (uintptr_t)table % (size_t)getpagesize();

	if (size < SMALL_TABLE)
		return;
	prefer_huge_pages(table, size);
	madvise((char *)table - slack, size + slack, MADV_POPULATE_WRITE);
}

void *table_alloc(size_t count, size_t item_size)
{
	void *table = calloc(count, item_size);

	if (table)
		table_populate(table, count * item_size);
	return table;
}

void arena_deinit(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *earlier = arena->blocks->earlier;

		free(arena->blocks);
		arena->blocks = earlier;
	}
	*arena = (struct arena){ 0 };
}

static bool add_block(struct arena *arena, size_t size)
{
	if (arena->block_size < LARGEST_BLOCK)
		arena->block_size = arena->block_size ? 4 * arena->block_size : FIRST_BLOCK;
	if (size < arena->block_size)
		size = arena->block_size;
	struct arena_block *block = calloc(1, sizeof(*block) + size);
	if (!block)
		return false;
	prefer_huge_pages(block, size);
	block->earlier = arena->blocks;
	arena->blocks = block;
	arena->next = (char *)block->memory;
	arena->left = size;
	return true;
}

void *arena_alloc(struct arena *arena, size_t count, size_t item_size)
{
	size_t size;

	if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
		return NULL;
	size = (size + 7) & ~(size_t)7;
	if ((size > arena->left || !arena->blocks) && !add_block(arena, size))
		return NULL;
	void *memory = arena->next;
	arena->next += size;
	arena->left -= size;
	return memory;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena_alloc(arena, size + 1, 1);

	return copy && size ? memcpy(copy, bytes, size) : copy;
}

struct pidx_error *arena_printf(struct arena *arena, const char **out, const char *format, ...)
{
	SCOPED_TEXT text = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&text, format, arguments);
	va_end(arguments);
	TRY(text_check(&text));
	*out = arena_copy(arena, text.bytes, text.size);
	return *out ? NULL : error_no_memory();
}
