/* What pview's page may ask of an index. Each answer is the JSON that pidx or pquery prints. */
#pragma once

#include "base/vec.h"

#include <pidx/output.h>

struct view_source {
	struct pidx_index *index;
	struct pidx_index *compared;  /* joined with the base, or NULL */
	const char *path, *base_path; /* as they were typed */
	const char *source_dirs;
	unsigned jobs;
};

struct parameter {
	const char *name, *value; /* the value is NULL if there is no equals sign */
};
typedef VEC(struct parameter) vec_parameter;

/* `what` is "session", "info", "health" or "query", whose parameters are pquery's long options. */
MUST struct pidx_error *view_answer(const struct view_source *source, const char *what,
				    const vec_parameter *parameters, FILE *out);
