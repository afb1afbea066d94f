/* What each thread was called and what each process had mapped, at any moment of a recording. */
#pragma once

#include "timeline/adjust.h"
#include "timeline/binaries.h"
#include "timeline/layouts.h"
#include "timeline/names.h"

enum {
	TIMELINE_KERNEL = INT32_MIN
}; /* the pid of the kernel's own address space */

#define TIMELINE_GONE UINT32_MAX /* the value of a range that holds nothing any more */

/* A function that a JIT compiler put in place. Loads are numbered from 1, in the order given. */
struct code_load {
	uint64_t time, start, end;
	int32_t pid;
};

struct address_space {
	const struct range *mappings; /* values are numbers of mappings */
	const struct range *code;     /* values are numbers of code loads */
	const struct range *before_exec;
	uint32_t version; /* equal versions have equal mappings and code */
	uint32_t exec;	  /* the number of the exec that began this image, from 1 */
};

/* Immutable once replayed, so any number of threads may ask it. */
struct timeline {
	struct binaries binaries;
	vec_mappings mappings; /* the first is none */
	struct layouts layouts;
	struct histories spaces; /* by pid. The value is a layout, and the detail an exec */
	struct histories names;	 /* by tid. The value is in sideband.names, or TIMELINE_UNNAMED */
	vec_u32 before_exec;	 /* by exec: a layout. The first is none */
	struct adjustments *adjustments;
	vec_keyed order; /* until the replay: the numbers of the changes, by time */
};

/* The first step, on a timeline of zeroes. It reads only the changes. */
MUST struct pidx_error *timeline_sort(struct timeline *timeline, const struct recording *recording);
/* The second. It notes in each adjustment whether it met a mapping. */
MUST struct pidx_error *timeline_replay(struct timeline *timeline, struct recording *recording,
					struct adjustments *adjustments,
					const struct code_load *loads, size_t load_count);
void timeline_deinit(struct timeline *timeline);

/* These narrow `*valid` to the period for which the answer holds. */
struct address_space timeline_space(const struct timeline *timeline, int32_t pid,
				    struct moment moment, struct period *valid);
uint32_t timeline_comm(const struct timeline *timeline, int32_t tid, struct moment moment,
		       struct period *valid);

/* The number of the mapping at an address, or 0. */
static inline uint32_t timeline_mapping(const struct range *mappings, uint64_t address)
{
	const struct range *range = ranges_find(mappings, address);

	return range && range->value != TIMELINE_GONE ? range->value : 0;
}
