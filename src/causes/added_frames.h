/* The frames of joined stacks that no recording has: `--`, and the names of threads. */
#pragma once

#include "base/dict.h"
#include "index/reader.h"

/* A name is an offset in the index's strings, or one of these. */
#define NAME_OF_JOINT (UINT32_MAX - 3)
#define NAME_OF_INTERRUPT (UINT32_MAX - 2)
#define NAME_OF_UNKNOWN (UINT32_MAX - 1)
#define NAME_OF_OMISSION UINT32_MAX

struct added_name {
	uint32_t key;
};

/* Zeroes make it. */
struct added_frames {
	DICT(struct added_name) names;
	uint32_t first;	   /* the frame of the first name */
	uint32_t unmapped; /* stands for callers with FRAME_ASIDE, whose addresses are not kept */
};

void added_frames_deinit(struct added_frames *added);
MUST struct pidx_error *added_frames_name(struct added_frames *added, uint32_t name);
/* Gives a derived index a function and a frame for each name. */
MUST struct pidx_error *added_frames_install(struct added_frames *added,
					     struct pidx_index *derived);

/* Of a name that has been installed. */
static inline uint32_t added_frame(const struct added_frames *added, uint32_t name)
{
	return added->first + (uint32_t)(dict_find(&added->names, &name) - added->names.at);
}
