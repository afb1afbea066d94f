/* Making an index from a recording. */
#ifndef PIDX_BUILD_H
#define PIDX_BUILD_H

#include <pidx/error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum pidx_unwinder {
	PIDX_UNWINDER_RULES,
	PIDX_UNWINDER_LIBUNWIND
};

/* Zeroes are the defaults. The fields are the options of `pidx build`. */
struct pidx_build_options {
	const char *recording; /* a file, a folder, or "-"; perf.data by default */
	const char *output;    /* the recording's path and ".pidx" by default */
	unsigned jobs;	       /* one per CPU by default */

	const char *symfs, *kallsyms, *vmlinux, *buildid_dir;
	const char *const *symbol_paths;
	size_t symbol_path_count;
	const char *const *map_adjustments;
	size_t map_adjustment_count;
	bool no_cache, debuginfod, no_lines;
	enum pidx_unwinder unwinder;
	bool ends_process; /* the caller ends after a good build, so its memory need not be freed */

	/* Both are optional, and are called on the calling thread. `done` runs from 0 to 1. */
	void (*progress)(void *context, const char *stage, double done);
	void (*warn)(void *context, const char *line);
	void *context;
	bool no_branches;
};

struct pidx_build_result {
	uint64_t samples, processes, index_bytes;
	char output[4096];
};

/* On failure, an earlier index at the output path is left as it was. */
struct pidx_error *pidx_build(const struct pidx_build_options *options,
			      struct pidx_build_result *result);

#ifdef __cplusplus
}
#endif

#endif
