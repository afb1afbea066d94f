/*
 * A symbol can refer to its own parts, so the work on it can double every few bytes. libiberty has
 * no limit for that, and much of it prints nothing. These say beforehand whether it will be little.
 */
#pragma once

#include <stdbool.h>

/* `options` are libiberty's. */
bool cxx_is_affordable(const char *symbol, int options);
bool d_is_affordable(const char *symbol);
