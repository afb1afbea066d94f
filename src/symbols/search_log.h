/* How the search for the files of one binary went. */
#pragma once

#include "base/text.h"
#include "base/vec.h"

enum trust {
	TRUST_NOT_FOUND,
	TRUST_REFUSED, /* only files of another build were found */
	TRUST_UNVERIFIED,
	TRUST_VERIFIED,
};

/* A path that was looked at, and what was there. */
struct noted_file {
	char *path;
	uint64_t stamp; /* by path_stamp */
	bool used;
};

struct search_log {
	enum trust trust;
	const char *doubt;   /* why the source is unverified, if that is known */
	struct text source;  /* what the names come from */
	struct text tried;   /* a line for each place that gave nothing, with the reason */
	struct text warning; /* a problem that the user should hear of at once */
	VEC(struct noted_file) files;
};

void search_log_deinit(struct search_log *log);
PRINTF(2) void search_log_tried(struct search_log *log, const char *format, ...);
PRINTF(3) void search_log_refuse(struct search_log *log, const char *path, const char *format, ...);
/* Logs an error that only rules out one place. Lack of memory is passed on. */
MUST struct pidx_error *search_log_error(struct search_log *log, struct pidx_error *error);
/* Call before the file is opened, so that a later query can tell if it has turned up. */
void search_log_note_file(struct search_log *log, const char *path);
/* Says that the index depends on a file that was noted. */
void search_log_use_file(struct search_log *log, const char *path);
/* Adds another source of names, which leaves the whole as trusted as the least of them. */
void search_log_join(struct search_log *log, const struct search_log *other);
