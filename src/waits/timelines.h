/* Reading the threads' timelines, which the build derives from switches, wakings, forks and exits.
 */
#pragma once

#include "index/reader.h"
#include "waits/interval.h"

/*
 * Of an index that is stored and not joined. These are the rows of --wall, so a run on a CPU is
 * several intervals if it has several samples. *wall is the derived index of those rows, which has
 * the threads that they name; even after an error, it is NULL or to be closed.
 * Fails if the recording lacks the evidence, with a message that names `option` and what to record.
 */
MUST struct pidx_error *timelines_read(struct pidx_index *stored, const char *option,
				       struct pidx_index **wall, struct timelines *out);
