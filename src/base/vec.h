/* Typed growing arrays. Zeroes make an empty one. */
#pragma once

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *at;                                                                          \
		size_t count, room;                                                                \
	}
#define SCOPED_VEC(type) SCOPED(vec_deinit) VEC(type)

#define vec_each(item, vec)                                                                        \
	for (__auto_type item = (vec)->at; item && item != (vec)->at + (vec)->count; item++)

/* Makes room for `extra` more items. */
#define vec_reserve(vec, extra)                                                                    \
	({                                                                                         \
		size_t extra_ = (extra);                                                           \
		struct pidx_error *no_room_ = NULL;                                                \
		if ((vec)->room - (vec)->count < extra_)                                           \
			no_room_ = vec_grow(vec, sizeof(*(vec)->at), extra_);                      \
		if (!no_room_ && extra_ && !(vec)->at)                                             \
			__builtin_unreachable();                                                   \
		no_room_;                                                                          \
	})

#define vec_push(vec, ...)                                                                         \
	({                                                                                         \
		struct pidx_error *full = vec_reserve(vec, 1);                                     \
		if (!full) {                                                                       \
			(vec)->at[(vec)->count] = (__VA_ARGS__);                                   \
			(vec)->count++;                                                            \
		}                                                                                  \
		full;                                                                              \
	})

/* New items are zero. */
#define vec_resize(vec, count) vec_set_count(vec, sizeof(*(vec)->at), count)
#define vec_append(vec, items, count) vec_add_items(vec, sizeof(*(vec)->at), items, count)
#define vec_sort(vec, compare)                                                                     \
	((vec)->count > 1 ? qsort((vec)->at, (vec)->count, sizeof(*(vec)->at), compare) : (void)0)

void vec_deinit(void *vec);
MUST struct pidx_error *vec_grow(void *vec, size_t item_size, size_t extra);
MUST struct pidx_error *vec_set_count(void *vec, size_t item_size, size_t count);
MUST struct pidx_error *vec_add_items(void *vec, size_t item_size, const void *items, size_t count);

typedef VEC(uint32_t) vec_u32;
typedef VEC(uint64_t) vec_u64;

/* Negative, zero or positive, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* How many leading items of a sorted array meet `before`, an expression in `item`. */
#define COUNT_BEFORE(items, count, item, before)                                                   \
	({                                                                                         \
		size_t low_ = 0;                                                                   \
		for (size_t left_ = (count); left_;) {                                             \
			size_t half_ = left_ / 2;                                                  \
			__typeof__(&(items)[0]) item = &(items)[low_ + half_];                     \
			bool below_ = (before);                                                    \
			low_ += below_ ? half_ + 1 : 0;                                            \
			left_ = below_ ? left_ - half_ - 1 : half_;                                \
		}                                                                                  \
		low_;                                                                              \
	})
