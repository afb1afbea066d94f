/* Libraries that few builds need, and that would slow the start of all. */
#pragma once

#include "base/error.h"

/*
 * Loads a library and fills `table`, a struct of function pointers, from `names`: one symbol for
 * each member, with a space between. The library stays loaded.
 */
MUST struct pidx_error *on_demand_load(const char *library, const char *names, void *table);

#define ON_DEMAND_MEMBER(function) __typeof__(function) *(function);
#define ON_DEMAND_TEXT(word) #word
#define ON_DEMAND_NAME(function) ON_DEMAND_TEXT(function) " " /* the name may be a macro */
