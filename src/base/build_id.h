/* The identity of one build of a binary. */
#pragma once

#include "base/cursor.h"

enum {
	BUILD_ID_MAX = 20
};

/* Zero-padded, as old recordings store it, and cut to 20 bytes, as all do. */
struct build_id {
	uint8_t bytes[BUILD_ID_MAX];
	uint32_t size; /* 0 if unknown */
};

struct build_id_text {
	char hex[2 * BUILD_ID_MAX + 1];
};

/* All zeroes count as unknown. */
struct build_id build_id_from(struct bytes bytes);
/* The GNU build-id among ELF notes. */
struct build_id build_id_from_notes(struct cursor notes, size_t alignment);
struct build_id_text build_id_text(const struct build_id *id);

static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, BUILD_ID_MAX) == 0;
}
