/* All that a build has found out, for the steps that only write it down. */
#pragma once

#include "build/frame_table.h"
#include "build/function_table.h"
#include "build/inputs.h"

struct profile {
	const struct inputs *inputs;
	const struct unwind_world *world;
	const struct field_plan *fields;
	const struct resolved *resolved;
	const struct frame_table *frames;
	const struct function_table *functions;
};

/* The index in the making. Its strings are written last. */
struct draft {
	struct index_writer *writer;
	struct strings strings;
};

/* These add no strings, and may run beside the others. */
MUST struct pidx_error *mappings_write(const struct timeline *timeline, struct draft *draft);
/* The frames, the functions with their totals, and the places in the source. */
MUST struct pidx_error *frames_write(const struct profile *profile, struct draft *draft);
MUST struct pidx_error *code_write(const struct profile *profile, struct draft *draft);
MUST struct pidx_error *branches_write(const struct profile *profile, struct draft *draft);

/* The events, threads and binaries. */
MUST struct pidx_error *tables_write(const struct profile *profile, struct draft *draft,
				     uint64_t *processes);
MUST struct pidx_error *source_files_write(const struct profile *profile, struct draft *draft);
MUST struct pidx_error *awaited_write(const struct profile *profile, struct draft *draft);
/* Writes what is unnamed, unverified or lost. What matters most goes into the warnings. */
MUST struct pidx_error *health_write(const struct profile *profile, struct draft *draft,
				     struct strings *warnings);
