/* The blocks in which each frame is sampled. */
#pragma once

#include "base/crew.h"
#include "build/frame_table.h"

/* Also sets the frames' `first_ip_block`, and touches nothing else of them. */
MUST struct pidx_error *ip_blocks_write(struct resolved *resolved, struct frame_table *table,
					struct jobs jobs, struct index_writer *writer);
