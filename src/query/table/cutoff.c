#include "query/table/cutoff.h"

enum {
	FEWEST_SORTED = 256
};

void cutoffs_deinit(cutoffs *all)
{
	vec_each(cutoff, all) {
		vec_deinit(&cutoff->best);
		vec_deinit(&cutoff->spare);
	}
	vec_deinit(all);
}

void cutoffs_add(cutoffs *all, const cutoffs *part)
{
	for (size_t i = 0; i < part->count; i++) {
		all->at[i].cut_count += part->at[i].cut_count;
		weight_add(&all->at[i].cut_weight, part->at[i].cut_weight);
	}
}

struct pidx_error *cutoff_note(struct cutoff *cutoff, size_t limit, uint64_t rank)
{
	TRY(vec_push(&cutoff->best, (struct keyed){ .key = ~rank }));
	if (cutoff->best.count < FEWEST_SORTED || cutoff->best.count / 2 < limit)
		return NULL;
	TRY(sort_keyed(&cutoff->best, &cutoff->spare));
	cutoff->best.count = limit;
	cutoff->least_rank = ~cutoff->best.at[limit - 1].key;
	return NULL;
}
