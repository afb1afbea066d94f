#include "base/vec.h"

#include "base/arena.h"

#include <stddef.h>

/* Every VEC has this layout. It is copied in and out, which keeps the aliasing rules. */
typedef VEC(char) any_vec;

static any_vec load(const void *vec)
{
	any_vec any;

	memcpy(&any, vec, sizeof(any));
	return any;
}

void vec_deinit(void *vec)
{
	free(load(vec).at);
	memset(vec, 0, sizeof(any_vec));
}

/* realloc, but an array that becomes large starts at a huge page. */
static void *resize(void *old, size_t old_size, size_t size)
{
	if (size < LARGE_ARRAY || old_size >= LARGE_ARRAY)
		return realloc(old, size);
	void *large = array_alloc(size, 1);

	if (large && old) {
		memcpy(large, old, old_size);
		free(old);
	}
	return large;
}

struct pidx_error *vec_grow(void *vec, size_t item_size, size_t extra)
{
	any_vec any = load(vec);
	size_t room, size;

	if (any.room - any.count >= extra)
		return NULL;
	if (__builtin_add_overflow(any.count, extra, &room))
		return error_no_memory();
	if (room < 2 * any.room + 8)
		room = 2 * any.room + 8;
	if (__builtin_mul_overflow(room, item_size, &size))
		return error_no_memory();
	any.at = resize(any.at, any.room * item_size, size);
	if (!any.at)
		return error_no_memory();
	prefer_huge_pages(any.at, size);
	any.room = room;
	memcpy(vec, &any, sizeof(any));
	return NULL;
}

/* It goes by single members: a wider load of one that was just stored would stall. */
struct pidx_error *vec_add_items(void *vec, size_t item_size, const void *items, size_t count)
{
	size_t old, room;
	char *at;

	if (!count)
		return NULL;
	memcpy(&old, (char *)vec + offsetof(any_vec, count), sizeof(old));
	memcpy(&room, (char *)vec + offsetof(any_vec, room), sizeof(room));
	if (room - old < count)
		TRY(vec_grow(vec, item_size, count));
	memcpy(&at, (char *)vec + offsetof(any_vec, at), sizeof(at));
	if (items)
		memcpy(at + old * item_size, items, count * item_size);
	else
		memset(at + old * item_size, 0, count * item_size);
	memcpy((char *)vec + offsetof(any_vec, count), &(size_t){ old + count }, sizeof(old));
	return NULL;
}

struct pidx_error *vec_set_count(void *vec, size_t item_size, size_t count)
{
	any_vec any = load(vec);

	if (count > any.count)
		return vec_add_items(vec, item_size, NULL, count - any.count);
	any.count = count;
	memcpy(vec, &any, sizeof(any));
	return NULL;
}
