/* The samples of a report gathered for export: by thread, with their stacks as a prefix tree. */
#pragma once

#include "base/dict.h"
#include "base/sort.h"
#include "output/writer.h"

enum frame_grain {
	FRAME_PER_FUNCTION,
	FRAME_PER_LINE,
	FRAME_PER_ADDRESS
};

struct profile_frame {
	struct {
		uint32_t function, detail;
	} key;
	uint32_t label;
};

/* Numbers of nodes count from 1; 0 is above the roots. */
struct profile_node {
	uint32_t parent, frame;
};

struct profile_thread {
	int32_t pid, tid;
	const char *comm;
	size_t first, count; /* in `order` */
};

/* The values of a sample's fields are a chain of these. They count from 1, and 0 ends a chain. */
struct profile_tag {
	struct profile_tag_key {
		uint32_t before, column;
		uint64_t value; /* a number, or the address of a string */
	} key;
	const char *string;
};

enum profile_unit {
	UNIT_COUNT,
	UNIT_NANOSECONDS,
	UNIT_BYTES
};

struct profile_sample {
	uint64_t time, period; /* the time is from the first sample */
	uint32_t node;
	uint32_t tags; /* the last of them */
};

struct profile {
	DICT(struct profile_frame) frames;
	VEC(struct profile_node) nodes;
	VEC(struct profile_thread) threads; /* by their first samples */
	VEC(struct profile_sample) samples;
	vec_u32 order; /* numbers of samples: by thread, and then in time order */
	DICT(struct profile_tag) tags;
	const bool *is_tagged; /* by the report's columns; set by a caller that wants tags */
	size_t deepest;
	bool weighs_samples;
	uint64_t wall_time, duration; /* the first is 0 if it is not known */
	const char *event, *host;
	enum profile_unit unit; /* of the periods, or of the field that takes their place */
};

void profile_deinit(struct profile *profile);
/*
 * `nodes` has an entry for each `stack` number of the report's samples, which is not 0 if the
 * stack is in use. Makes the profile's frames and nodes, and sets those entries to the leaves.
 */
MUST struct pidx_error *profile_add_stacks(struct profile *profile, struct pidx_report *report,
					   enum frame_grain grain, const vec_u32 *nodes);
/* The frames of a stack, leaf first. */
MUST struct pidx_error *profile_frames(const struct profile *profile, uint32_t node, vec_u32 *out);
static inline const struct profile_sample *
profile_sample(const struct profile *profile, const struct profile_thread *thread, size_t i)
{
	return &profile->samples.at[profile->order.at[thread->first + i]];
}

static inline uint64_t profile_weight(const struct profile *profile,
				      const struct profile_sample *sample)
{
	return profile->weighs_samples ? 1 : sample->period;
}

static inline enum profile_unit profile_weight_unit(const struct profile *profile)
{
	return profile->weighs_samples ? UNIT_COUNT : profile->unit;
}
