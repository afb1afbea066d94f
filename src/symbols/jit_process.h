/* What the recording says of the processes that may have made code. */
#pragma once

#include "perfdata/recording.h"
#include "timeline/ranges.h"

enum code_memory {
	CODE_IN_FILE,
	CODE_ANONYMOUS
};

struct jit_process {
	int32_t key;		  /* its pid */
	uint64_t began, ended;	  /* its last image; 0 where the recording does not say */
	bool has_anonymous_code;  /* its own, or inherited */
	bool wanted;		  /* see jit_processes_map_code */
	const struct range *code; /* what it mapped itself; values are enum code_memory */
};

/* Zeroes make an empty set. */
struct jit_processes {
	DICT(struct jit_process) by_pid;
	struct arena arena;
};

MUST struct pidx_error *jit_processes_list(const struct recording *recording,
					   struct jit_processes *processes);
/* Fills in the `code` of those that are wanted. */
MUST struct pidx_error *jit_processes_map_code(const struct recording *recording,
					       struct jit_processes *processes);
void jit_processes_deinit(struct jit_processes *processes);
