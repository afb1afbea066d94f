/* Readable names for the symbols of C++, Rust, D, Ada, OCaml and Java. */
#pragma once

#include "base/text.h"
#include "symbols/ada_units.h"

/* A longer symbol is cut, and one that would demangle to more is left as it is. */
enum {
	LONGEST_NAME = 1 << 16
};

enum demangle_form {
	DEMANGLE_SHORT, /* without parameters */
	DEMANGLE_FULL,	/* with parameters, or Rust's hash */
};

/* As C++ and Rust do it. */
static inline bool is_mangled(const char *symbol)
{
	return starts_with(symbol, "_Z") || starts_with(symbol, "_R");
}

/*
 * Replaces `out` with the name, and returns false if the symbol is not a mangled one. `ada` is of
 * the symbol's binary, or NULL.
 */
bool demangle(const char *symbol, const struct ada_units *ada, enum demangle_form form,
	      struct text *out);
