/* The names that JIT compilers leave for their code: perf maps and jitdump files. */
#pragma once

#include "symbols/jit_file.h"
#include "timeline/timeline.h"

/* What a jitdump holds of one function. The bytes lie in its file, and are empty where it has none.
 */
struct jit_function {
	uint32_t name;	   /* in `strings`; 0 where it cannot be told */
	uint32_t map_file; /* from 1, if the load stands for an entry of a perf map; else 0 */
	bool swap;
	bool from_v8;		/* whose lines need mending */
	uint16_t machine;	/* as in ELF */
	uint64_t first_address; /* before any move; the addresses in `lines` count from there */
	struct bytes code;
	struct bytes lines;    /* the entries of its JIT_CODE_DEBUG_INFO */
	struct bytes eh_frame; /* as if it followed the code, at the next multiple of 8 bytes */
};

struct map_of_process {
	int32_t key;
	const struct jit_file *file;
};

/* The code of all processes of a recording. Zeroes make an empty set. */
struct jit_code {
	VEC(struct code_load) loads;
	VEC(struct jit_function) functions; /* of each load */
	struct strings strings;
	VEC(struct jit_file) files; /* the jitdumps, and then the maps */
	DICT(struct map_of_process) maps;
};

MUST struct pidx_error *jit_code_find(struct finder *finder, struct jit_code *code);
void jit_code_deinit(struct jit_code *code);
/* NULL if none was looked for. */
const struct jit_file *jit_map_of(const struct jit_code *code, int32_t pid);
/* The entries that may hold an address in a process's anonymous memory, under a load or none. */
MUST struct pidx_error *jit_map_candidates(const struct jit_code *code, int32_t pid, uint32_t load,
					   uint64_t address, const struct jit_file **file,
					   vec_u32 *out);

/* Its steps. A process announces its jitdump by mapping it. */
MUST struct pidx_error *jitdump_find_all(struct finder *finder,
					 const struct jit_processes *processes,
					 struct jit_code *code);
MUST struct pidx_error *perf_maps_find(struct finder *finder, struct jit_processes *processes,
				       struct jit_code *code);
MUST struct pidx_error *perf_maps_add_loads(const struct recording *recording,
					    const struct jit_processes *processes,
					    struct jit_code *code);
/* `announced` is that mapping. Without `timed`, the file's clock is not the recording's. */
MUST struct pidx_error *jitdump_parse(struct bytes file, const struct change *announced, bool timed,
				      struct jit_code *code);
