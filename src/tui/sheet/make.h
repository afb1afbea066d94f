/* Making sheets from reports. Each fills one that starts as zeroes. */
#pragma once

#include "explore/ask.h"
#include "tui/sheet/sheet.h"

/* Rows, with their trees or their series. */
MUST struct pidx_error *sheet_of_table(struct sheet *sheet, struct pidx_report *report);
/* `zoom` is that of the query, or NULL. The first line is the root, of depth 0. A frame has one
 * cell. */
MUST struct pidx_error *sheet_of_flame(struct sheet *sheet, struct pidx_report *report,
				       const char *zoom);
/* The source lines are of depth 0, and the instructions follow them, of depth 1. */
MUST struct pidx_error *sheet_of_listing(struct sheet *sheet, struct pidx_report *report);
/* Of the base too, if there is one. */
MUST struct pidx_error *sheet_of_health(struct sheet *sheet, const struct explore_source *source);
/* Appends the commands that print the same. */
void health_command(const struct explore_source *source, struct text *out);
