/* Running the installed perf: to ask it what it can do, and to record. */
#pragma once

#include "base/text.h"
#include "options/request.h"

/* In both, `words` are those after `perf record`. */

/* Keeps perf off the terminal. What it says on standard error is appended to `said`. */
MUST struct pidx_error *perf_ask(const vec_string *words, struct text *said, bool *succeeded);
/*
 * Passes on the signals that end or steer a recording, and returns when perf has ended.
 * `*status` is that of waitpid.
 */
MUST struct pidx_error *perf_record(const vec_string *words, int *status);
