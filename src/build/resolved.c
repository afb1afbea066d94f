#include "build/resolved.h"

void resolved_deinit(struct resolved *resolved)
{
	shared_set_deinit(&resolved->frames);
	shared_set_deinit(&resolved->threads);
	shared_set_deinit(&resolved->dead_ends);
	branch_set_deinit(&resolved->branches);
	stack_tree_deinit(&resolved->stacks);
	vec_deinit(&resolved->frame_totals);
	leaf_totals_deinit(&resolved->leaves);
	memset(resolved, 0, sizeof(*resolved));
}
