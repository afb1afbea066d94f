/*
 * perf's -F and -c apply to every event, so they would make it drop most switches and system calls.
 * Beside those, the rate is written into each of the other events.
 */
#pragma once

#include "base/text.h"

/* Appends a list of events, as -e takes it, with a term such as "freq=99" in each that is sampled.
 */
MUST struct pidx_error *rate_put_in_events(const char *events, const char *term, struct text *out);
