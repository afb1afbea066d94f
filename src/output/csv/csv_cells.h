/* The cells of CSV and TSV. Each is followed by the delimiter, and csv_end_line takes the last. */
#pragma once

#include "output/cells.h"
#include "output/writer.h"

/* Escaped text, which no spreadsheet then takes for a formula. */
void csv_escaped(struct writer *writer, struct bytes escaped);
void csv_string(struct writer *writer, const char *raw);
void csv_number(struct writer *writer, uint64_t number);
/* A value that is missing is an empty cell. */
void csv_typed(struct writer *writer, enum pidx_type type, struct pidx_value value);
void csv_end_line(struct writer *writer);
