/* The places where the files of one binary may be. */
#pragma once

#include "symbols/candidate.h"
#include "symbols/finder.h"

/* Zeroes but for the first three members. */
struct search {
	struct finder *finder;
	const struct binary *binary;
	struct search_log *log;
	candidates found; /* it owns their files, until they are set to NULL */
	struct text path; /* the recorded one, without " (deleted)" */
	struct text root; /* of the running process in which the file was found, if any */
	struct text scratch;
	catalog_matches matches;
};

MUST struct pidx_error *search_begin(struct search *search);
void search_deinit(struct search *search);

/* Each adds what it finds to `found`, and logs what it does not. */

/* What the binary's path and name lead to. */
MUST struct pidx_error *search_by_name(struct search *search);
/* Where a build-id says at once where to look. */
MUST struct pidx_error *search_by_id(struct search *search, const struct build_id *id);
/* Debug files under the binary's own name, and all else under --symbol-path. */
MUST struct pidx_error *search_widely(struct search *search, const struct build_id *id);
MUST struct pidx_error *search_debuglink(struct search *search, const struct elf_file *runtime);
MUST struct pidx_error *search_debuginfod(struct search *search, const struct build_id *id,
					  bool debug_file);
/* A path on this machine, and one of the origin. */
MUST struct pidx_error *search_here(struct search *search, const char *path, enum lead lead);
PRINTF(3)
MUST struct pidx_error *search_origin(struct search *search, enum lead lead, const char *format,
				      ...);
