/* The totals of the field of --weight, which the index does not hold as it does those of periods.
 */
#pragma once

#include "query/select/selection.h"

typedef VEC(struct pidx_weight) vec_weight;

/*
 * Sets the weight of each event's samples in the whole recording. Fails if the weights of the
 * selected samples cannot be added up, so that no other sum need check.
 */
MUST struct pidx_error *weighing_wholes(const struct selection *selection, vec_weight *out);
