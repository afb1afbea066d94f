/* Debian has libiberty's headers in a folder of their own, and Fedora does not. */
#pragma once

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
