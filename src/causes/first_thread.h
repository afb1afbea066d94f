/* Whose critical path is meant. */
#pragma once

#include "causes/timelines.h"

/*
 * The earliest timeline with one of the tids or names of a list. For an empty list it is the
 * command that perf started, or else the first thread of the earliest process.
 */
MUST struct pidx_error *first_thread_find(const struct timelines *timelines, const char *list,
					  uint32_t *out);
