/* Asking an index as the explorers do: by pquery's long options, for no more than a screen holds.
 */
#pragma once

#include "base/text.h"
#include "options/request.h"

struct explore_source {
	struct pidx_index *index;
	struct pidx_index *base, *compared; /* NULL without --diff; the second is both, joined */
	const char *path, *base_path;	    /* as they were typed */
	const char *source_dirs;
	unsigned jobs;
};

struct parameter {
	const char *name, *value; /* the value is NULL for a flag */
};
typedef VEC(struct parameter) vec_parameter;

/* Zeroes, but for what the caller wants beside the options, such as `request.query.exact_names`. */
struct answer {
	struct request request;
	char *style_memory;
	struct pidx_report *report;
};

/* The answer borrows the parameters' strings. Even after an error it is to be released. */
MUST struct pidx_error *explore_ask(const struct explore_source *source,
				    const vec_parameter *parameters, struct answer *answer);
void answer_deinit(struct answer *answer);
/* Appends the pquery command that gives the same answer. It is quoted, but not escaped. */
void explore_command(const struct explore_source *source, const vec_parameter *parameters,
		     struct text *out);
