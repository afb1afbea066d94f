/* Which columns of a table are written, and in what order: all of them, or those that -F names. */
#pragma once

#include "base/vec.h"
#include "output/writer.h"

typedef VEC(size_t) column_choice;

/*
 * Without -F these are the `usual` columns, or if that is NULL all. A key that -F does not name
 * comes last, as in perf.
 */
MUST struct pidx_error *choice_make(const struct writer *writer, const size_t *usual,
				    size_t usual_count, column_choice *out);
/* Makes the query give the columns that `fields` names. It then refers to `*memory`. */
MUST struct pidx_error *choice_add_keys(const char *fields, struct pidx_query *query,
					char **memory);
