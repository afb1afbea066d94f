/* Writing the stacks and their paths. */
#pragma once

#include "base/crew.h"
#include "build/stack_tree.h"
#include "index/writer.h"

/* `frame_numbers` gives the stored number of each frame of the tree, which it frees. */
MUST struct pidx_error *paths_write(struct stack_tree *tree, const uint32_t *frame_numbers,
				    struct jobs jobs, struct index_writer *writer,
				    uint64_t *stack_count);
