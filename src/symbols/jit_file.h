/* Finding a file that a process wrote about its code, and refusing that of any other run. */
#pragma once

#include "symbols/finder.h"
#include "symbols/jit_process.h"
#include "symbols/perf_map.h"

/* A perf map or a jitdump. */
struct jit_file {
	int32_t pid;
	bool is_map;
	bool unvouched; /* it lay at its path on this machine, and no option pointed to it */
	struct mapped mapped;
	struct perf_map map;
	struct search_log log; /* without a source if the file was not found, or was refused */
};

void jit_file_deinit(struct jit_file *file);
/* From --symbol-path by its name, or else from the process's root or the path. NULL for its map. */
MUST struct pidx_error *jit_file_open(struct finder *finder, const struct jit_process *process,
				      const char *path, struct jit_file *file);
MUST struct pidx_error *jit_file_open_place(const struct place *place, struct jit_file *file);
void jit_file_refuse(struct jit_file *file, const char *reason);
/* Why its time shows it to be of another run, or NULL. `may_be_copy` is for a file whose contents
 * would show a later run. */
const char *jit_file_misdated(const struct finder *finder, const struct jit_process *process,
			      const struct jit_file *file, bool may_be_copy);
