/* Where symbols may come from, and what is known of the machine that made the recording. */
#pragma once

#include "symbols/catalog.h"
#include "symbols/debuginfod.h"
#include "symbols/kallsyms.h"
#include "timeline/binaries.h"

#include <pidx/build.h>

struct kallsyms_file {
	struct kallsyms_file *next;
	const char *path;
	const char *problem; /* why it could not be read, or NULL */
	struct kallsyms list;
};

/* Shared by the threads of one build. */
struct finder {
	const struct pidx_build_options *options;
	const struct recording *recording;
	const struct binaries *binaries;
	const struct arch *arch;     /* the recording's; NULL if unknown */
	bool same_host, same_kernel; /* by name, and by release */
	uint64_t last_change;	     /* the time of the last side-band record */
	struct catalog catalog;
	struct debuginfod *debuginfod; /* NULL unless asked for */
	struct text cache_folder;      /* empty without a cache */
	_Atomic bool cache_grew;

	pthread_mutex_t lock; /* of what follows */
	struct kallsyms_file *kallsyms_files;
	struct arena arena;
};

enum trust {
	TRUST_NOT_FOUND,
	TRUST_REFUSED, /* only files of another build were found */
	TRUST_UNVERIFIED,
	TRUST_VERIFIED,
};

/* How the search for one binary went. */
struct search_log {
	enum trust trust;
	struct text source;  /* what the names come from */
	struct text tried;   /* a line for each place that gave nothing, with the reason */
	struct text warning; /* a problem that the user should hear of at once */
};

/* `finder` starts as zeroes. Fails if an option names something that cannot be read. */
MUST struct pidx_error *finder_init(struct finder *finder, const struct pidx_build_options *options,
				    const char *scratch_beside);
/* Call when the recording has been scanned. The binaries are read only by object_load. */
void finder_meet(struct finder *finder, const struct recording *recording,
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

void search_log_deinit(struct search_log *log);
PRINTF(2) void search_log_tried(struct search_log *log, const char *format, ...);
PRINTF(3) void search_log_refuse(struct search_log *log, const char *path, const char *format, ...);
/* Logs an error that only rules out one place. Lack of memory is passed on. */
MUST struct pidx_error *search_log_error(struct search_log *log, struct pidx_error *error);
