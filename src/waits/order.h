/* Putting the evidence in one order of time and one numbering of threads. */
#pragma once

#include "base/sort.h"
#include "waits/evidence.h"

/* The values are numbers of events. The order does not depend on that of the samples. */
MUST struct pidx_error *evidence_sort(const struct evidence *evidence, vec_keyed *order);
/*
 * A tracepoint's fields have the tids of the outermost pid namespace, and records those of perf's
 * own. This gives all the second, or 0 for a thread that is never sampled. It also gives its tid
 * back to a thread on its way out.
 */
MUST struct pidx_error *evidence_unify_tids(struct evidence *evidence, const vec_keyed *order);
