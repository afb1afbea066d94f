/* How a row has changed from the base, by weight or by share. */
#pragma once

#include "query/plan.h"

/* A row's weights, or a table's. */
struct sides {
	struct pidx_weight now, before;
};

/* How much it has changed either way, as a part of comparison_whole. */
uint64_t comparison_rank(const struct plan *plan, struct sides row, struct sides all);
uint64_t comparison_whole(const struct plan *plan, struct sides all);
bool comparison_is_noise(const struct plan *plan, struct sides row, struct sides all);
/* In percent of the base, or in points of share. 0 unless it has grown beyond noise. */
double comparison_growth(const struct plan *plan, struct sides row, struct sides all);
/* Scales the base's weights in a tree as if the base had run as long as what it is compared with.
 */
void comparison_level(const struct plan *plan, struct pidx_branch *root, struct sides all);
