/* What a text table shows beside its columns. */
#pragma once

#include "output/text/text_cells.h"

/* From `first` up to `end`. */
void write_text_branches(struct writer *writer, const struct pidx_table *table,
			 const struct pidx_branch *first, const struct pidx_branch *end);
void write_text_listing(struct writer *writer, const struct pidx_row *row,
			const struct pidx_listing *listing);
/* What follows the name of an item's file above its lines, and the comment above instructions. */
const char *listing_file_note(const struct pidx_listed *item);
const char *listing_code_heading(const struct pidx_listing *listing);
/* Beside a share: the time of intervals, or the number of samples. */
void listing_put_size(const struct pidx_report *report, struct pidx_weight weight, size_t width,
		      struct text *out);
const char *listing_size_title(const struct pidx_report *report);
/* The bars of a timeline, on the scale of the table's rows or of their sum. */
void write_text_series(struct writer *writer, const uint64_t *series, uint64_t highest);
/* The time axis, the sum of all rows, and the option that selects its peak. */
void write_text_peak(struct writer *writer, const struct pidx_table *table, size_t indent);
