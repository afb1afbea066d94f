/* Giving frames their symbols. */
#pragma once

#include "build/sources.h"

/*
 * `sources` is NULL with --no-lines. Sets `*must_redo` if the samples rule out a file that has
 * unwound stacks or named variables; the table is then unfinished.
 */
MUST struct pidx_error *naming_find_symbols(const struct inputs *inputs,
					    const struct resolved *resolved,
					    const struct variables *variables,
					    struct sources *sources, struct frame_table *table,
					    bool *must_redo);
