/* Files that were written between two mappings of their inode, and so may have run as two builds.
 */
#pragma once

#include "symbols/finder.h"

/* Sets `out` to the time of the last mapping before the write, or 0, for each file of the
 * side-band. */
MUST struct pidx_error *rewrites_find(const struct finder *finder, vec_u64 *out);
