/* Source lines from the line records of jitdumps. */
#pragma once

#include "base/arena.h"
#include "symbols/jit.h"
#include "symbols/line_answer.h"

/* For one thread. The rest starts as zeroes. */
struct jit_lines {
	const struct jit_code *code;
	struct arena *arena;

	DICT(struct read_load) loads;
	VEC(struct jit_entry) entries;
	DICT(struct v8_position) positions;
	DICT(struct listed_process { int32_t key; }) processes; /* whose positions are there */
};

void jit_lines_deinit(struct jit_lines *lines);
/* At an offset in the code of a load. The name lies in the arena or in the jitdump. */
MUST struct pidx_error *jit_line_at(struct jit_lines *lines, uint32_t load, uint64_t offset,
				    struct source_place *place);
