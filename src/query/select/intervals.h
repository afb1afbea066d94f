/* Cutting rows that are intervals at the edges of windows of time, and of steps. */
#pragma once

#include "query/model/picked.h"
#include "query/plan.h"

/* Steps of time with an edge at `origin`, which no row precedes. */
struct time_steps {
	uint64_t origin, width;
};

/* Sorts the windows, and takes from each what an earlier one holds. */
void intervals_separate(spans windows);
/* Leaves the rows that meet a window, from their first moment in one, with their length in all. */
void intervals_cut(spans windows, struct picked *picked);

/* Cuts each row down to its first or next step, and leaves those that have one. False if none has.
 */
bool intervals_next_pieces(spans windows, struct time_steps steps, bool is_first,
			   struct picked *picked);
