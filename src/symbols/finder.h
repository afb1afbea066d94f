/* Where symbols may come from, and what is known of the machine that made the recording. */
#pragma once

#include "symbols/catalog.h"
#include "symbols/dates.h"
#include "symbols/debuginfod.h"
#include "symbols/kallsyms.h"
#include "symbols/search_log.h"
#include "timeline/binaries.h"

#include <pidx/build.h>

struct kallsyms_file {
	struct kallsyms_file *next;
	const char *path;
	const char *problem; /* why it could not be read, or NULL */
	struct kallsyms list;
};

/* The kernel that runs here, beside the one that was recorded. */
enum running_kernel {
	KERNEL_OTHER,
	KERNEL_SAME_RELEASE,
	KERNEL_SAME_BUILD
};

/* Shared by the threads of one build. */
struct finder {
	const struct pidx_build_options *options;
	const struct recording *recording;
	const struct binaries *binaries;
	const struct arch *arch; /* the recording's; NULL if unknown */
	bool same_host;		 /* by name */
	enum running_kernel running_kernel;
	struct recording_dates dates;
	struct catalog catalog;
	struct debuginfod *debuginfod; /* NULL unless asked for */
	struct text cache_folder;      /* empty without a cache */
	_Atomic bool cache_grew;

	pthread_mutex_t decoder_lock; /* for decoder_create */

	pthread_mutex_t lock; /* of what follows */
	struct kallsyms_file *kallsyms_files;
	struct arena arena;
};

/* `finder` starts as zeroes. Fails if an option names something that cannot be read. */
MUST struct pidx_error *finder_init(struct finder *finder, const struct pidx_build_options *options,
				    const char *scratch_beside);
/* Call when the recording has been scanned. The binaries are read only by object_load. */
MUST struct pidx_error *finder_meet(struct finder *finder, const struct recording *recording,
				    const struct binaries *binaries);
void finder_deinit(struct finder *finder);

/* Reads a kallsyms file once, however many binaries ask. */
MUST struct pidx_error *finder_kallsyms(struct finder *finder, const struct place *place,
					const struct kallsyms_file **out);
/* The paths of `file` in the entries of the build-id caches, by `which` from 0. Empty after the
 * last. */
MUST struct pidx_error *finder_cache_path(const struct finder *finder, unsigned which,
					  const struct build_id *id, const char *file,
					  struct text *out);
/* The folder of such a cache. */
MUST struct pidx_error *finder_cache_folder(const struct finder *finder, unsigned which,
					    struct text *out);
/* The build-id of the kernel whose /sys is under the root, which may be NULL. */
MUST struct pidx_error *finder_kernel_id(const struct finder *finder, const char *root,
					 struct build_id *id);
