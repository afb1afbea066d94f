#include "query/table/comparison.h"

#include "query/model/measure.h"

#include <math.h>

#define WHOLE_SHARE (1ULL << 52)

static bool by_share(const struct plan *plan)
{
	return plan->query.diff_by == PIDX_DIFF_BY_SHARE;
}

/* What is compared of one side, and the variance of that. */
struct estimate {
	double value, variance;
};

/* A count of n samples varies by its root, and a share the less the nearer it is to the whole. */
static struct estimate estimate(const struct plan *plan, struct pidx_weight part,
				struct pidx_weight whole)
{
	double value = by_share(plan) ? share_of(plan_weigh(plan, part), plan_weigh(plan, whole))
				      : (double)plan_weigh(plan, part);
	double variance =
		part.samples && !plan->is_measured ? value * value / (double)part.samples : 0;

	return (struct estimate){ value,
				  by_share(plan) ? variance * fmax(0, 1 - value) : variance };
}

static double change(const struct plan *plan, struct sides row, struct sides all)
{
	return estimate(plan, row.now, all.now).value -
	       estimate(plan, row.before, all.before).value;
}

uint64_t comparison_rank(const struct plan *plan, struct sides row, struct sides all)
{
	uint64_t now = plan_weigh(plan, row.now), before = plan_weigh(plan, row.before);

	if (by_share(plan))
		return (uint64_t)(fmin(1, fabs(change(plan, row, all))) * WHOLE_SHARE);
	return now > before ? now - before : before - now;
}

uint64_t comparison_whole(const struct plan *plan, struct sides all)
{
	return by_share(plan) ? WHOLE_SHARE : plan_weigh(plan, all.before);
}

/* Within two deviations, a change may be chance. */
bool comparison_is_noise(const struct plan *plan, struct sides row, struct sides all)
{
	return !plan->is_measured &&
	       fabs(change(plan, row, all)) <=
		       2 * sqrt(estimate(plan, row.now, all.now).variance +
				estimate(plan, row.before, all.before).variance);
}

double comparison_growth(const struct plan *plan, struct sides row, struct sides all)
{
	double growth = 100 * change(plan, row, all);

	if (growth <= 0 || comparison_is_noise(plan, row, all))
		return 0;
	return by_share(plan) ? growth : growth / (double)plan_weigh(plan, all.before);
}

/* What was there does not round to nothing. */
static uint64_t scale(uint64_t weight, uint64_t from, uint64_t to)
{
	long double scaled = roundl((long double)weight * to / from);

	return scaled >= to ? to : scaled < 1 ? weight != 0 : (uint64_t)scaled;
}

void comparison_level(const struct plan *plan, struct pidx_branch *root, struct sides all)
{
	uint64_t from = plan_weigh(plan, all.before), to = plan_weigh(plan, all.now);

	for (struct pidx_branch *branch = root; from && to && branch;
	     branch = (struct pidx_branch *)pidx_branch_next(branch)) {
		branch->total.before = scale(branch->total.before, from, to);
		branch->self.before = scale(branch->self.before, from, to);
	}
}
