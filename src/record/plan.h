/* Choosing the words of `perf record`. */
#pragma once

#include "record/line.h"

/* Zeroes make an empty one. It borrows from the line and the request. */
struct record_plan {
	struct arena arena;
	vec_string words;    /* after `perf record` */
	vec_string warnings; /* what the recording will lack, and what would allow it */
};

void record_plan_deinit(struct record_plan *plan);
MUST struct pidx_error *record_plan_make(const struct record_line *line,
					 const struct request *request, struct record_plan *plan);
