/* The filters that look at where a sample was: at its leaf, or anywhere in its stack. */
#pragma once

#include "query/select/functions.h"

/* Each is empty unless a filter needs it. */
struct places {
	vec_bool leaves; /* by frame */
	vec_bool blocks; /* in which those frames are leaves */
	vec_u8 paths;	 /* a bit for each that passes --focus, --ignore and --annotate */
	vec_bool named, focused, ignored; /* the functions of --symbol, --focus and --ignore */
};

/* `places` starts as zeroes. */
MUST struct pidx_error *places_init(struct places *places, struct pidx_index *index,
				    const struct plan *plan);
/* Narrows them to the stacks that show one of those functions. */
MUST struct pidx_error *places_keep_with(struct places *places, struct pidx_index *index,
					 const struct plan *plan, const vec_bool *functions);
void places_deinit(struct places *places);
/* Whether a leaf, sampled at that run-time address, is within --ip. */
bool places_hold_ip(const struct pidx_index *index, const struct plan *plan,
		    const struct index_frame *frame, uint64_t address);
