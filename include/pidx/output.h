/* Writing answers to a stream. Names are escaped for each format. */
#ifndef PIDX_OUTPUT_H
#define PIDX_OUTPUT_H

#include <pidx/query.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A flame graph is SVG unless it is JSON. Those from pprof on are for PIDX_VIEW_EXPORT, which
 * pidx_style_prepare replaces with their own view for the last two. */
enum pidx_format {
	PIDX_FORMAT_TEXT,
	PIDX_FORMAT_JSON,
	PIDX_FORMAT_CSV,
	PIDX_FORMAT_TSV,
	PIDX_FORMAT_PPROF,
	PIDX_FORMAT_FIREFOX,
	PIDX_FORMAT_SPEEDSCOPE,
	PIDX_FORMAT_LLVM_PROFGEN,
	PIDX_FORMAT_BOLT
};

/* Zeroes ask for complete, plain text. */
struct pidx_style {
	enum pidx_format format;
	size_t screen_lines;   /* text tables stop when they have filled this many, and say what is
				  left */
	size_t screen_columns; /* long names are shortened to fit */
	bool colour;
	const char *fields;    /* -F as typed; if it is given several times, a line for each */
	const char *separator; /* between the cells of a text table, which are then not padded */
	bool quiet;	       /* no headings and no comments */
	bool nanoseconds;      /* in the times of text */
	bool header;	       /* text begins with the recording's, as in perf */
	bool no_stacks;	       /* samples as text have only the sampled address */
	bool for_explorer;     /* JSON also has cells as text shows them, and shorter names */
};

/*
 * Finds what is malformed in a style, and makes a query ask for the keys and fields that it shows.
 * The query may then refer to `*memory`, which the caller frees after the report.
 */
struct pidx_error *pidx_style_prepare(const struct pidx_style *style, struct pidx_query *query,
				      char **memory);

/* A report of samples can be written once. */
struct pidx_error *pidx_write_report(struct pidx_report *report, const struct pidx_style *style,
				     FILE *stream);
/* These take text and JSON. */
struct pidx_error *pidx_write_info(struct pidx_index *index, const struct pidx_style *style,
				   FILE *stream);
struct pidx_error *pidx_write_health(struct pidx_index *index, const struct pidx_style *style,
				     FILE *stream);

#ifdef __cplusplus
}
#endif

#endif
