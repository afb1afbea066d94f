/* The explorer in a terminal. */
#pragma once

#include "tui/place.h"

/* Returns when the user quits, or with the signal that asked it to end in `*ending`. */
MUST struct pidx_error *tui_run(const struct explore_source *source, const struct place *first,
				int *ending);
