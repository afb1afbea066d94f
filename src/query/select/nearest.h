/* The names that are most like one which was mistyped. */
#pragma once

#include "base/text.h"

enum {
	NEAREST_KEPT = 5
};

/* Zeroes but for `wanted`. */
struct nearest {
	const char *wanted;
	const char *names[NEAREST_KEPT]; /* the nearest first */
	size_t distances[NEAREST_KEPT], count;
};

/* The name must outlive the search. */
void nearest_offer(struct nearest *nearest, const char *name);
/* Appends "the nearest are: A, B", or nothing if no name is near. */
void nearest_describe(const struct nearest *nearest, struct text *out);
