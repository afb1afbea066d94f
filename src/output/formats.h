/* The writers behind pidx_write_report, and what they share. */
#pragma once

#include "output/names.h"
#include "output/sink.h"

/* No name is shortened further. */
enum {
	NARROWEST_NAME = 16
};

struct writer {
	struct pidx_report *report;
	const struct pidx_style *style;
	struct sink sink;
	struct names names;
};

MUST struct pidx_error *write_text_tables(struct writer *writer);
/* From `first` up to `end`. */
void write_text_branches(struct writer *writer, const struct pidx_table *table,
			 const struct pidx_branch *first, const struct pidx_branch *end);
void write_text_listing(struct writer *writer, const struct pidx_row *row,
			const struct pidx_listing *listing);
/* The bars of a timeline, on the scale of the table's rows or of their sum. */
void write_text_series(struct writer *writer, const uint64_t *series, uint64_t highest);
/* The time axis, the sum of all rows, and the option that selects its peak. */
void write_text_peak(struct writer *writer, const struct pidx_table *table, size_t indent);
MUST struct pidx_error *write_json_tables(struct writer *writer);
void write_delimited_tables(struct writer *writer);
MUST struct pidx_error *write_folded(struct writer *writer);
MUST struct pidx_error *write_samples(struct writer *writer);
MUST struct pidx_error *write_flame_svg(struct writer *writer);
MUST struct pidx_error *write_flame_json(struct writer *writer);
MUST struct pidx_error *write_pprof(struct writer *writer);
MUST struct pidx_error *write_firefox(struct writer *writer);
MUST struct pidx_error *write_speedscope(struct writer *writer);

/* Appends a row's value for a key, unescaped. Returns whether it is a number. */
bool row_cell(const struct writer *writer, const struct pidx_row *row, enum pidx_key key,
	      struct text *out);
/* The weight that a branch's percentage is of. */
uint64_t branch_base(const struct pidx_report *report, const struct pidx_table *table,
		     const struct pidx_branch *branch);
/* A percentage with its sign, in colour if the style has that. */
void put_share(struct writer *writer, uint64_t part, uint64_t whole, size_t width);
/* Escaped text. Where the screen is narrower than `used` and the text, the text loses its middle.
 */
void put_fitted(struct writer *writer, struct bytes escaped, size_t used);
/* Escaped text as a cell of CSV or TSV, which no spreadsheet takes for a formula. */
void put_field(struct writer *writer, struct bytes escaped);
/* The same for a raw string, and then the delimiter. */
void put_raw_field(struct writer *writer, const char *raw);

static inline bool has_key(const struct pidx_report *report, enum pidx_key key)
{
	for (size_t column = 0; column < report->key_count; column++)
		if (report->keys[column] == key)
			return true;
	return false;
}

static inline char delimiter(const struct writer *writer)
{
	return writer->style->format == PIDX_FORMAT_TSV ? '\t' : ',';
}

static inline struct bytes bytes_in_text(struct text *text)
{
	return (struct bytes){ (const uint8_t *)text_string(text), text->size };
}

static inline bool branch_is_last(const struct pidx_branch *branch)
{
	return branch + 1 == branch->parent->children + branch->parent->child_count;
}
