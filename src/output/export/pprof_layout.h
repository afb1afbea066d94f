/*
 * One address space for a pprof profile. A binary keeps the addresses that it was linked at, which
 * is all that `go tool pprof` can disassemble. But pprof gives a sample to any function at its
 * address, so of two binaries whose sampled functions overlap, one moves away as if it were loaded
 * elsewhere.
 */
#pragma once

#include "output/export/profile.h"

struct pprof_mapping {
	struct pprof_mapping_key {
		const char *path, *build_id; /* equal strings of an index are one pointer */
		uint64_t skew; /* an address in the binary, less its offset in the file */
	} key;
	uint32_t label; /* of one of its frames */
	bool moves;
	uint64_t samples;
	uint64_t start, limit, offset;
	uint64_t bias; /* added to an address in the binary */
};

/* Zeroes make it. */
struct pprof_layout {
	DICT(struct pprof_mapping) mappings;
	vec_u32 mapping_of_frame; /* plus one; 0 where nothing is mapped */
	size_t program;		  /* the mapping that pprof is to take for the program */
};

MUST struct pidx_error *pprof_layout_init(struct pprof_layout *layout,
					  const struct profile *profile,
					  const struct pidx_report *report);
void pprof_layout_deinit(struct pprof_layout *layout);
