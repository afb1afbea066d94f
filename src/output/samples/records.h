/* A sample as a record for a database: the usual columns, or those that -F names. */
#pragma once

#include "base/parallel.h"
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
	PART_STACK, /* it has no value; see record_frame */
	PART_FIELD, /* any other: one of the sample's `values` */
};

struct record_column {
	const char *name; /* escaped */
	enum record_part part;
	enum pidx_type type;
	size_t value; /* for PART_FIELD */
};

/* One thread's view of the sample that it writes. */
struct record {
	_Alignas(64) const struct pidx_sample *sample;
	struct pidx_label function;
	uint64_t minute; /* that `date` is for */
	char date[48];
	size_t minute_length;
};

/* Zeroes make it. */
struct records {
	VEC(struct record_column) columns;
	struct arena arena;
	struct record of_worker[PARALLEL_MAX];
};

/* For struct format. */
MUST struct pidx_error *records_list_fields(const struct pidx_style *style, struct text *needed,
					    struct text *optional);
MUST struct pidx_error *records_init(struct records *records, const struct writer *writer,
				     enum escape escape);
void records_deinit(struct records *records);
struct record *records_start(struct records *records, const struct pidx_report *report,
			     struct listed_sample listed);
/* A string is valid until the next call. */
struct pidx_value record_value(struct record *record, const struct record_column *column);

/* The name of a frame, as the writer escapes it. */
static inline struct bytes record_frame(struct writer *writer, const struct record *record,
					size_t depth)
{
	uint32_t label = record->sample->labels[depth];

	return label < writer->report->label_count ? names_get(&writer->names, label)
						   : bytes_of("[unknown]");
}
