/* Paths of the origin, looked up under a folder that stands for its root. */
#pragma once

#include "base/text.h"

/*
 * Sets `out` to where `path` lies on this machine. Symlinks and `..` are followed as the origin
 * would follow them, so they never lead out of the root. Without a root, `out` is the path itself.
 */
MUST struct pidx_error *root_resolve(const char *root, const char *path, struct text *out);
