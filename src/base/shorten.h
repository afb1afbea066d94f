/*
 * Shortening the name of a function, in C++, Rust, Java, Go, JavaScript or Python. What says least
 * goes first: the return type, template arguments, parameters, folders, and then the scopes from
 * the outside in. The function's own name stays. Names must be escaped for a terminal, or be UTF-8.
 */
#pragma once

#include "base/text.h"

/* Stands for what is left out between brackets, and for the middle of what is cut. */
#define SHORTEN_MARK "..."

/* The ever shorter forms of a name. Zeroes but for `name`, which it borrows. */
struct short_forms {
	const char *name;
	struct text stages; /* for each byte, the first stage that goes without it */
	struct text form;
	unsigned stage;
};

void short_forms_deinit(struct short_forms *forms);
/* Valid until the next call. NULL after the last, which is little but the function's own name. */
const char *short_forms_next(struct short_forms *forms);

/* Appends the longest form that takes at most so many columns, or else the last one, cut. */
void shorten_name(const char *name, size_t columns, struct text *out);
/* Appends any text, without its middle if it takes more columns. */
void shorten_text(const char *text, size_t columns, struct text *out);
