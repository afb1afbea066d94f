/* Which fields become labels in a pprof profile, beside comm, pid and tid. */
#pragma once

#include "base/vec.h"
#include "output/writer.h"

typedef VEC(bool) column_flags;

/* For struct format. */
MUST struct pidx_error *pprof_list_fields(const struct pidx_style *style, struct text *needed,
					  struct text *optional);
/* A flag for each of the report's columns. */
MUST struct pidx_error *pprof_choose_labels(const struct writer *writer, column_flags *out);
