/* What one thread keeps of the finished sums that it is offered: those that may be shown. */
#pragma once

#include "query/table/grouping.h"

/* Zeroes, and then sifted_begin. */
struct sifted {
	VEC(struct row_sum) admitted;
	cutoffs cutoffs;
	vec_bool functions; /* of all that were offered */
};

/* It may be called again, and then does nothing. */
MUST struct pidx_error *sifted_begin(struct sifted *sifted, const struct grouping *grouping);
void sifted_deinit(struct sifted *sifted);
/* Adds the admitted sums to `out`, and what it knows of the others to the grouping. */
MUST struct pidx_error *sifted_hand_in(const struct sifted *sifted, struct grouping *grouping,
				       row_sums *out);

/* If it is admitted, the caller adds it. `function` is that of its key. */
static inline MUST struct pidx_error *sifted_offer(struct sifted *sifted, const struct plan *plan,
						   uint32_t event, uint32_t function,
						   struct pidx_weight ranked,
						   struct pidx_weight own, bool *admitted)
{
	sifted->functions.at[function] = true;
	return cutoff_offer(&sifted->cutoffs.at[event], plan, plan_weigh(plan, ranked), own,
			    admitted);
}
