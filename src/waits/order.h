/* Putting the evidence in one order of time and one numbering of threads. */
#pragma once

#include "base/crew.h"
#include "waits/evidence.h"

typedef struct pidx_error *event_taker(void *context, const uint32_t *numbers, size_t count);

/*
 * Hands over the numbers of the events, some at a time, while later ones are being sorted. The
 * order does not depend on that of the samples.
 */
MUST struct pidx_error *evidence_in_order(const struct evidence *evidence, struct jobs jobs,
					  event_taker *take, void *context);
/* Lists them instead. */
MUST struct pidx_error *evidence_sort(const struct evidence *evidence, struct jobs jobs,
				      vec_u32 *order);
/*
 * A tracepoint's fields have the tids of the outermost pid namespace, and records those of perf's
 * own. This gives all the second, or 0 for a thread that is never sampled. It also gives its tid
 * back to a thread on its way out. Only the first needs the order.
 */
MUST struct pidx_error *evidence_unify_tids(struct evidence *evidence, const vec_u32 *order);
