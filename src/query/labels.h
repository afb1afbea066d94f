/*
 * What a frame is called in a tree. Frames with one label are one node. Labels are numbered:
 * the functions, then the frames, then the threads, then the addresses of unmapped callers.
 */
#pragma once

#include "query/report.h"

#define NO_IDENTITY UINT32_MAX

struct frame_label {
	uint32_t label;
	uint32_t identity; /* what --merge-recursive compares */
};

struct labels {
	VEC(struct frame_label) of_frame;
	vec_u32 of_thread; /* only in the folded view */
	uint32_t first_frame, first_thread, first_address;
};

/* `labels` starts as zeroes. */
MUST struct pidx_error *labels_init(struct labels *labels, const struct report *report);
void labels_deinit(struct labels *labels);
