/* Reading the threads' timelines, which the build derives from switches, wakings, forks and exits.
 */
#pragma once

#include "index/reader.h"
#include "waits/interval.h"

/*
 * Of all parts of a stored or joined index, with its numbers of threads and stacks. These are the
 * rows of --wall, so a run on a CPU is several intervals if it has several samples.
 * Fails if a part lacks the evidence, with a message that names `option` and what to record.
 */
MUST struct pidx_error *timelines_read(struct pidx_index *index, const char *option,
				       struct timelines *out);
