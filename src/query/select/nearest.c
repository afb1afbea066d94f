#include "query/select/nearest.h"

#include <ctype.h>

enum {
	LONGEST_WANTED = 80,
	LONGEST_NAME = 300
};

static size_t least_of(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* The fewest edits that make `wanted` a part of the name, whatever the case. */
static size_t edits_to_occur(const char *wanted, size_t length, const char *name)
{
	size_t column[LONGEST_WANTED + 1], best = length;

	for (size_t i = 0; i <= length; i++)
		column[i] = i;
	for (size_t at = 0; name[at] && at < LONGEST_NAME; at++) {
		for (size_t i = 1, diagonal = 0; i <= length; i++) {
			size_t replaced = diagonal + (tolower((unsigned char)wanted[i - 1]) !=
						      tolower((unsigned char)name[at]));

			diagonal = column[i];
			column[i] = least_of(replaced, least_of(column[i], column[i - 1]) + 1);
		}
		best = least_of(best, column[length]);
	}
	return best;
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	size_t length = strnlen(nearest->wanted, LONGEST_WANTED),
	       edits = edits_to_occur(nearest->wanted, length, name);
	size_t own = strlen(name),
	       distance = 8 * edits + least_of(own > length ? own - length : length - own, 20),
	       at = nearest->count;

	if (2 * edits > length)
		return;
	for (size_t i = 0; i < nearest->count; i++)
		if (strcmp(nearest->names[i], name) == 0)
			return;
	for (; at && nearest->distances[at - 1] > distance; at--) {
		if (at < NEAREST_KEPT) {
			nearest->names[at] = nearest->names[at - 1];
			nearest->distances[at] = nearest->distances[at - 1];
		}
	}
	if (at < NEAREST_KEPT) {
		nearest->names[at] = name;
		nearest->distances[at] = distance;
	}
	nearest->count = least_of(nearest->count + 1, NEAREST_KEPT);
}

void nearest_describe(const struct nearest *nearest, struct text *out)
{
	for (size_t i = 0; i < nearest->count; i++)
		text_printf(out, "%s%.200s", i ? ", " : "the nearest are: ", nearest->names[i]);
}
