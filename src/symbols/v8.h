/* The faults of V8's line records, which a jitdump and the files of `perf inject` both have. */
#pragma once

#include "base/text.h"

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

/* V8's names read "JS:^hot /app/main.js:5:13", with the tier before the function. */
static inline bool v8_is_name(const char *name)
{
	return starts_with(name, "JS:") || starts_with(name, "LazyCompile:") ||
	       starts_with(name, "Function:") || starts_with(name, "Script:") ||
	       starts_with(name, "Eval:");
}

/* After the script come a line and, since Node 20, a column. NULL if neither is there. */
static inline const char *v8_end_of_script(const char *name)
{
	const char *end = NULL;

	for (size_t size = strlen(name), numbers = 0; numbers < 2; numbers++) {
		const char *colon = memrchr(name, ':', size);

		if (!colon || colon + 1 + strspn(colon + 1, "0123456789") != name + size)
			break;
		end = colon;
		size = (size_t)(colon - name);
	}
	return end;
}

/* The records of such code give offsets in its bytecode, which say nothing of an instruction. */
static inline bool v8_is_unoptimised(const char *name)
{
	const char *kind_end = strchr(name, ':');

	return kind_end && (kind_end[1] == '~' || kind_end[1] == '^');
}
