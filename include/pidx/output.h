/* Writing answers to a stream. Link with libpidx-query. Names are escaped for each format. */
#ifndef PIDX_OUTPUT_H
#define PIDX_OUTPUT_H

#include <pidx/query.h>
#include <stdio.h>

enum pidx_format {
	PIDX_FORMAT_TEXT,
	PIDX_FORMAT_JSON
};

/* Zeroes ask for complete text. */
struct pidx_style {
	enum pidx_format format;
	size_t screen_lines; /* text tables stop when they have filled this many, and say what is
				left */
};

struct pidx_error *pidx_write_report(const struct pidx_report *report,
				     const struct pidx_style *style, FILE *stream);
struct pidx_error *pidx_write_info(struct pidx_index *index, const struct pidx_style *style,
				   FILE *stream);
struct pidx_error *pidx_write_health(struct pidx_index *index, const struct pidx_style *style,
				     FILE *stream);

#endif
