/* The rows of a table with their trees, formatted in parallel. */
#pragma once

#include "output/writer.h"

struct row_steps {
	void (*begin)(struct writer *own, const void *context, const struct pidx_row *row);
	/* From `first` up to `end`, which may be NULL, in the order of pidx_branch_next. */
	void (*branches)(struct writer *own, const struct pidx_table *table,
			 const struct pidx_branch *first, const struct pidx_branch *end);
	void (*end)(struct writer *own, const struct pidx_table *table, const struct pidx_row *row);
};

/* The first `count`. */
MUST struct pidx_error *write_rows(struct writer *writer, const struct pidx_table *table,
				   size_t count, struct row_steps steps, const void *context);

/* About as many as its text takes. */
static inline size_t branch_lines(const struct pidx_branch *branch)
{
	return branch->length + 1;
}
