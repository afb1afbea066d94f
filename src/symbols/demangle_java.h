/* The names that perf's Java agent gives to methods: a class's descriptor, a name, a signature. */
#pragma once

#include "base/text.h"

/* Replaces `out` with the name and its parameters. False if the symbol is not such a name. */
bool demangle_java(const char *symbol, bool with_result, struct text *out);
