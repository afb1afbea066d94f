/* What pview's page may ask of an index. Each answer is the JSON that pidx or pquery prints. */
#pragma once

#include "base/error.h"

#include <pidx/output.h>

struct view_source {
	struct pidx_index *index;
	struct pidx_index *compared;  /* joined with the base, or NULL */
	const char *path, *base_path; /* as they were typed */
	const char *source_dirs;
	unsigned jobs;
};

/* The value of a request's parameter, or NULL. */
typedef const char *parameter_finder(void *request, const char *name);

/* `what` is "session", "info", "health" or "query", whose parameters are pquery's long options. */
MUST struct pidx_error *view_answer(const struct view_source *source, const char *what,
				    parameter_finder *find, void *request, FILE *out);
