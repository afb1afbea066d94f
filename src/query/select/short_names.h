/* Names that are given in part, such as sched_switch for sched:sched_switch, or libc. */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "index/reader.h"

#include <pidx/query.h>

/*
 * Writes out each name of an event, binary, thread or function in the query that is nothing's whole
 * name, but a part of just one. A part of several is an error. New lists go into the arena, and
 * what the user should be told into `note`.
 */
MUST struct pidx_error *short_names_expand(struct pidx_index *index, struct pidx_query *query,
					   struct arena *arena, struct text *note);
