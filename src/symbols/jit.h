/* The names that JIT compilers leave for their code: perf maps and jitdump files. */
#pragma once

#include "symbols/finder.h"
#include "timeline/timeline.h"

/* Finds perf-PID.map. */
MUST struct pidx_error *perf_map_find(struct finder *finder, int32_t pid, struct symtab *symtab,
				      struct search_log *log);
/* Sets `*bad_line` to the number of the first line that it had to pass over, or 0. */
MUST struct pidx_error *perf_map_parse(struct bytes text, struct symtab *symtab, size_t *bad_line);

/* Maps a file that a process wrote: from --symbol-path by its name, or else from its path. */
MUST struct pidx_error *jit_file_open(struct finder *finder, const char *path, struct mapped *file,
				      struct search_log *log);

struct jitdump_file {
	int32_t pid;
	struct mapped mapped;
	struct search_log log;
};

/* What a jitdump holds of one function. The bytes lie in its file, and are empty where it has none.
 */
struct jit_function {
	uint32_t name; /* in `strings`; 0 where it cannot be told */
	bool swap;
	bool from_v8;		/* whose lines need mending */
	uint16_t machine;	/* as in ELF */
	uint64_t first_address; /* before any move; the addresses in `lines` count from there */
	struct bytes code;
	struct bytes lines;    /* the entries of its JIT_CODE_DEBUG_INFO */
	struct bytes eh_frame; /* as if it followed the code, at the next multiple of 8 bytes */
};

/* The code of all jitdump files of a recording. Zeroes make an empty set. */
struct jit_code {
	VEC(struct code_load) loads;
	VEC(struct jit_function) functions; /* of each load */
	struct strings strings;
	VEC(struct jitdump_file) files;
};

/* A process announces its jitdump by mapping it. */
MUST struct pidx_error *jitdump_find_all(struct finder *finder, struct jit_code *code);
/* `announced` is that mapping. Without `timed`, the file's clock is not the recording's. */
MUST struct pidx_error *jitdump_parse(struct bytes file, const struct change *announced, bool timed,
				      struct jit_code *code);
void jit_code_deinit(struct jit_code *code);
