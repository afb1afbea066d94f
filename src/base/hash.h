/* XXH3, inlined so that a key of constant size costs a few instructions. */
#pragma once

#ifndef __clang_analyzer__
/* Its other ways of reading break the aliasing rules, and once inlined they miss stores to a key.
 */
#define XXH_FORCE_MEMORY_ACCESS 0
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>
