/* Figures for a sheet, spelled as pquery's text spells them. Each appends to its `scratch`. */
#pragma once

#include "tui/sheet/sheet.h"

#include <pidx/query.h>

/* Of the report's first table. */
void figure_cell(struct sheet *sheet, struct pidx_report *report, size_t row,
		 const struct pidx_column *column, struct pidx_value value);
void figure_share(struct sheet *sheet, uint64_t part, uint64_t whole);
/* What is selected, and how much of it a search has matched. */
void figure_summary(struct sheet *sheet, struct pidx_report *report);
enum tone tone_of_share(uint64_t part, uint64_t whole);
