/*
 * What a frame is called in a tree. Frames with one label are one node. Labels are numbered: the
 * functions, the frames, the source lines, the threads, and the addresses of unmapped callers.
 */
#pragma once

#include "query/report.h"

#define NO_IDENTITY UINT32_MAX

/* A frame is one step, and one more for each call that is inlined in it. */
struct step {
	uint32_t label;
	uint32_t identity; /* what --merge-recursive compares */
};

struct labels {
	VEC(struct step) steps; /* of all frames, each from its real function inwards */
	vec_u32 first_step;	/* of each frame, and then the count of steps */
	vec_u32 of_thread;	/* only in the folded view */
	uint32_t first_frame, first_source, first_thread, first_address;
};

/* `labels` starts as zeroes. */
MUST struct pidx_error *labels_init(struct labels *labels, const struct report *report);
void labels_deinit(struct labels *labels);
