/* The rows of --critical-path: one for each segment of the path, with a joined stack. */
#pragma once

#include "causes/timelines.h"

/* The timelines have just been opened. Even after an error, *out is NULL or to be closed. */
MUST struct pidx_error *critical_path_open(struct timelines *timelines,
					   const struct pidx_query *query, struct pidx_index **out);
