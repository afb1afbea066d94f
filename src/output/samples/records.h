/* A sample as a record for a database: the usual columns, or those that -F names. */
#pragma once

#include "base/vec.h"
#include "output/samples/listing.h"

/* What a sample has without being asked for it. */
enum record_part {
	PART_HOST,
	PART_WALL_TIME,
	PART_WALL_TIME_NS,
	PART_TIME,
	PART_EVENT,
	PART_COMM,
	PART_PID,
	PART_TID,
	PART_CPU,
	PART_PERIOD,
	PART_ADDRESS,
	PART_DSO,
	PART_SYMBOL,
	PART_STACK, /* it has no value */
	PART_FIELD, /* any other: one of the sample's `values` */
};

struct record_column {
	const char *name; /* escaped */
	enum record_part part;
	enum pidx_type type;
	size_t value; /* for PART_FIELD */
};

/* Zeroes make it. */
struct records {
	VEC(struct record_column) columns;
	struct arena arena;
};

/* For struct format. */
MUST struct pidx_error *records_list_fields(const struct pidx_style *style, struct text *needed,
					    struct text *optional);
MUST struct pidx_error *records_init(struct records *records, const struct writer *writer,
				     enum escape escape);
void records_deinit(struct records *records);
