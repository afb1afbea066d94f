/* The faults of V8's line records, which a jitdump and the files of `perf inject` both have. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* V8 adds this to each address, to make up for a fault that `perf inject` no longer has. */
enum {
	V8_LINE_SHIFT = 64
};

/* Node 20 writes freed memory for most file names. That begins with a pointer, and so soon ends. */
static inline bool v8_is_garbled(const char *file)
{
	size_t length = 0;

	while ((unsigned char)file[length] >= ' ')
		length++;
	return file[length] || length < 8;
}
