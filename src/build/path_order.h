/* Numbering the distinct stacks in depth-first order, as paths. */
#pragma once

#include "base/crew.h"
#include "base/vec.h"
#include "build/stack_tree.h"

struct path_order {
	uint32_t *paths;  /* by the number of a stack plus one */
	uint32_t *stacks; /* by path */
};

void path_order_deinit(struct path_order *order);
/* `frame_numbers` has the stored number of each frame. `out` starts as zeroes. */
MUST struct pidx_error *path_order_make(const struct stack_tree *tree,
					const uint32_t *frame_numbers, struct jobs jobs,
					struct path_order *out);
