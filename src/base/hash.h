/* XXH3, inlined so that a key of constant size costs a few instructions. */
#pragma once

#ifndef __clang_analyzer__
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>
