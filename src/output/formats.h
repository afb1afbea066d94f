/* The writers behind pidx_write_report. */
#pragma once

#include "output/names.h"
#include "output/sink.h"

struct writer {
	const struct pidx_report *report;
	const struct pidx_style *style;
	struct sink sink;
	struct names names;
};

void write_text_tables(struct writer *writer);
/* Returns the number of lines. */
size_t write_text_tree(struct writer *writer, const struct pidx_table *table,
		       const struct pidx_branch *root);
void write_json_tables(struct writer *writer);
MUST struct pidx_error *write_folded(struct writer *writer);

/* Appends a row's value for a key, unescaped. Returns whether it is a number. */
bool row_cell(const struct pidx_row *row, enum pidx_key key, struct text *out);
/* The weight that a branch's percentage is of. */
uint64_t branch_base(const struct pidx_report *report, const struct pidx_table *table,
		     const struct pidx_branch *branch);

static inline bool branch_is_last(const struct pidx_branch *branch)
{
	return branch + 1 == branch->parent->children + branch->parent->child_count;
}
