/* A format, and what its functions are given. */
#pragma once

#include "base/parse.h"
#include "output/names.h"
#include "output/sink.h"

struct writer {
	struct pidx_report *report;
	const struct pidx_style *style;
	const struct format *format;
	struct sink sink;
	struct names names; /* a view that shows frames begins with names_init */
	struct text cell; /* one that is measured for its place, or quoted, before it is written */
};

/* What a view's report holds. */
enum shape {
	SHAPE_TABLES,
	SHAPE_SAMPLES,
	SHAPE_FOLDED,
	SHAPE_FLAMEGRAPH,
	SHAPE_PROFILE,
	SHAPE_LLVM_PROFILE,
	SHAPE_BOLT_PROFILE,
	SHAPES
};

struct format {
	struct pidx_error *(*write[SHAPES])(struct writer *writer); /* NULL where it cannot */
	/* Appends the fields that its samples must come with, and those that they may. Optional. */
	struct pidx_error *(*list_fields)(const struct pidx_style *style, struct text *needed,
					  struct text *optional);
	const char *
		row_fields; /* without list_fields: those that it uses of rows other than samples */
	char delimiter;
};

static inline struct bytes bytes_in_text(struct text *text)
{
	return (struct bytes){ (const uint8_t *)text_string(text), text->size };
}

/* The name of what the `period` of a weight holds. */
static inline const char *period_name(const struct pidx_report *report)
{
	return report->weight ? "sum" : "period";
}

static inline const char *total_period_name(const struct pidx_report *report)
{
	return report->weight ? "total_sum" : "total_period";
}
