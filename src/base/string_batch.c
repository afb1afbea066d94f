#include "base/string_batch.h"

enum {
	AHEAD = 16,
	CACHE_LINE = 64
};

static struct bytes bytes_in(const struct batched_string *string)
{
	return (struct bytes){ (const uint8_t *)string->text, string->size };
}

struct pidx_error *strings_add_batch(struct strings *strings, struct batched_string *batch,
				     size_t count, uint32_t longest)
{
	size_t size = 0;

	for (size_t i = 0; i < count; i++) {
		if (i + AHEAD < count && batch[i + AHEAD].text) {
			__builtin_prefetch(batch[i + AHEAD].text);
			__builtin_prefetch(batch[i + AHEAD].text + CACHE_LINE);
		}
		batch[i].size = batch[i].text ? (uint32_t)strnlen(batch[i].text, longest) : 0;
		size = size < INT32_MAX / 4 ? size + batch[i].size + 1 : size;
	}
	TRY(vec_reserve(&strings->pool, size));
	while (2 * (strings->slots.used + count) >= strings->slots.mask)
		TRY(slots_grow(&strings->slots));
	for (size_t i = 0; i < count; i++) {
		if (i + AHEAD < count)
			__builtin_prefetch(&strings->slots.at[XXH3_64bits(batch[i + AHEAD].text,
									  batch[i + AHEAD].size) >>
								      32 &
							      strings->slots.mask]);
		TRY(strings_add_bytes(strings, bytes_in(&batch[i]), &batch[i].offset));
	}
	return NULL;
}
