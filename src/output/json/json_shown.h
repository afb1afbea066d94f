/* What JSON has besides for an explorer, so that it shows what text shows. */
#pragma once

#include "output/json.h"
#include "output/writer.h"

/* Members of a table: the columns of text, and how many rows are cut. */
void json_shown_table(const struct writer *writer, const struct pidx_table *table,
		      struct json *json);
/* Members of a row: its cells in those columns, and its names. */
void json_shown_row(struct writer *writer, const struct pidx_table *table, size_t row,
		    struct json *json);
