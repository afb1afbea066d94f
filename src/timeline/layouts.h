/*
 * The contents that address spaces go through. Each layout is an earlier one with one change.
 * Those that go back to different execs share nothing, so their trees can be made in parallel.
 */
#pragma once

#include "base/parallel.h"
#include "base/vec.h"
#include "timeline/ranges.h"

enum {
	LAYOUT_EMPTY
};

struct mapping {
	uint64_t start, end, time;
	uint64_t offset; /* in the binary, of `start`: a file offset, or the address itself */
	uint32_t binary;
	int32_t pid;
	bool executable;
};

typedef VEC(struct mapping) vec_mappings;

struct layout {
	const struct range *mappings; /* values are numbers of mappings */
	const struct range *code;     /* values are numbers of code loads */
	/* Until it is made, it is `before` with `mapping`, and is followed by `next`, or by none.
	 */
	uint32_t before, mapping, next;
	uint32_t family;
};

/* The layouts that descend from one change to the empty one. */
struct layout_family {
	uint32_t first, last; /* of those that are not made yet; `first` is 0 if all are */
};

/* Zeroes, and then layouts_init. */
struct layouts {
	const vec_mappings *mappings;
	VEC(struct layout) list;
	VEC(struct layout_family) families;
	struct {
		struct arena arena;
		char apart_from_neighbours[64];
	} workers[PARALLEL_MAX];
};

MUST struct pidx_error *layouts_init(struct layouts *layouts, const vec_mappings *mappings);
void layouts_deinit(struct layouts *layouts);

/* Each of these replaces `*layout` by the number of a new one. */
MUST struct pidx_error *layouts_map(struct layouts *layouts, uint32_t *layout, uint32_t mapping);
MUST struct pidx_error *layouts_put(struct layouts *layouts, uint32_t *layout, bool is_code,
				    uint64_t start, uint64_t end, uint32_t value);

/* A layout has its trees only after one of these. */
MUST struct pidx_error *layouts_make(struct layouts *layouts, uint32_t layout,
				     const struct range **mappings);
MUST struct pidx_error *layouts_make_all(struct layouts *layouts, struct jobs jobs);
