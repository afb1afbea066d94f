/* Writing a record for each sample. The cells that many samples share are spelled once. */
#pragma once

#include "output/samples/records.h"

/* How a format spells a record. What it appends for a cell depends on the arguments alone. */
struct record_syntax {
	void (*begin)(struct writer *own, bool is_first_record); /* optional */
	void (*put_value)(struct writer *own, const struct record_column *column, bool is_first,
			  struct pidx_value value);
	/* Appends what put_value puts before the digits of a number, and returns what follows them.
	 */
	const char *(*begin_number)(struct writer *own, const struct record_column *column,
				    bool is_first);
	void (*put_stack)(struct writer *own, const struct record_column *column, bool is_first,
			  struct pidx_stack stack);
	void (*end)(struct writer *own);
};

MUST struct pidx_error *record_lines_write(struct writer *writer, const struct records *records,
					   const struct record_syntax *syntax);

/* The name of a frame, as the writer escapes it. */
static inline struct bytes record_frame(struct writer *writer, uint32_t label)
{
	return label < writer->report->label_count ? names_get(&writer->names, label)
						   : bytes_of("[unknown]");
}
