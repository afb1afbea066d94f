/* Whose critical path is meant. */
#pragma once

#include "index/reader.h"
#include "waits/interval.h"

/*
 * The earliest timeline with one of the tids or names of a list. For an empty list it is the
 * command that perf started, or else the first thread of the earliest process. Needs THREADS.
 */
MUST struct pidx_error *first_thread_find(const struct pidx_index *index,
					  const struct timelines *timelines, const char *list,
					  uint32_t *out);
