/*
 * A perf map: the code that a runtime has made, in the order in which it did. It has no times, and
 * an address is used again once its code has been freed.
 */
#pragma once

#include "base/cursor.h"
#include "base/sort.h"

#define MAP_UNDATED UINT64_MAX

struct map_entry {
	uint64_t start, end;
	struct bytes name; /* in the map's text */
	/* It was made after the first time, and by the second. */
	uint64_t made_after, made_by;
};

/* Zeroes make an empty one. */
struct perf_map {
	VEC(struct map_entry) entries; /* in the order of the lines */
	vec_keyed by_start;	       /* the numbers of the entries */
	vec_u64 furthest; /* over `by_start` as a binary search tree: the highest end in each
			     subtree */
};

/* An address that was sampled, and when. */
struct sampled_address {
	uint64_t key;
	uint64_t first, last;
};

/* The text must outlive the map. Sets `*bad_line` to the first line that it passed over, or 0. */
MUST struct pidx_error *perf_map_parse(struct bytes text, struct perf_map *map, size_t *bad_line);
void perf_map_deinit(struct perf_map *map);

/* Sets `out` to the numbers of the entries that have a byte of the range, in the order of the
 * lines. */
MUST struct pidx_error *perf_map_overlapping(const struct perf_map *map, uint64_t start,
					     uint64_t end, vec_u32 *out);
/* Sets `out` to the entries that took over addresses from one with another name. */
MUST struct pidx_error *perf_map_find_reuse(const struct perf_map *map, vec_u32 *out);
/* Narrows the times of the entries. */
MUST struct pidx_error *perf_map_date(struct perf_map *map, const struct sampled_address *sampled,
				      size_t count);
/* Sets `out` to the entries that can have been at the address at that time, the oldest first. */
MUST struct pidx_error *perf_map_candidates(const struct perf_map *map, uint64_t address,
					    uint64_t time, vec_u32 *out);
