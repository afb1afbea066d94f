/* What pview's page may ask of an index. Each answer is JSON. */
#pragma once

#include "explore/ask.h"

/*
 * `what` is "session", "info", "health", "findings"; "questions", whose parameters are an
 * explorer's state; or "query", whose parameters are pquery's long options.
 */
MUST struct pidx_error *view_answer(const struct explore_source *source, const char *what,
				    const vec_parameter *parameters, FILE *out);
