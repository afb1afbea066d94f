#include "query/table/sifted.h"

#include "query/table/grouper.h"

struct pidx_error *sifted_begin(struct sifted *sifted, const struct grouping *grouping)
{
	TRY(vec_resize(&sifted->cutoffs, index_count(grouping->selection->index, ARRAY_EVENTS)));
	return vec_resize(&sifted->functions, grouping->function_stands_for.count + 1);
}

void sifted_deinit(struct sifted *sifted)
{
	vec_deinit(&sifted->admitted);
	cutoffs_deinit(&sifted->cutoffs);
	vec_deinit(&sifted->functions);
}

struct pidx_error *sifted_hand_in(const struct sifted *sifted, struct grouping *grouping,
				  row_sums *out)
{
	TRY(vec_resize(&grouping->cut, index_count(grouping->selection->index, ARRAY_EVENTS)));
	TRY(vec_resize(&grouping->cut_functions, grouping->function_stands_for.count));
	cutoffs_add(&grouping->cut, &sifted->cutoffs);
	for (size_t i = 0; i + 1 < sifted->functions.count; i++)
		grouping->cut_functions.at[i] |= sifted->functions.at[i];
	return row_sums_add(out, sifted->admitted.at, sifted->admitted.count);
}
