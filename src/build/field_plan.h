/* Which fields a recording's samples may have, and the columns that those are stored in. */
#pragma once

#include "build/shared_set.h"
#include "index/field_format.h"
#include "index/writer.h"
#include "symbols/variables.h"
#include "trace/layout.h"

/* Events with any of these have fields, as tracepoints do. */
#define FIELD_SAMPLE_TYPES                                                                         \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT |                            \
	 PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |                  \
	 PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)

/* The columns of any event. Each event has its own for its payloads, from the last on. */
enum sampled_column {
	SAMPLED_ADDRESS,
	SAMPLED_DATA_BINARY,
	SAMPLED_VARIABLE,
	SAMPLED_DATA_PATH,
	SAMPLED_VARIABLE_OFFSET,
	SAMPLED_DATA_SOURCE,
	SAMPLED_WEIGHT,
	SAMPLED_INSTRUCTION_LATENCY,
	SAMPLED_PHYSICAL_ADDRESS,
	SAMPLED_DATA_PAGE_SIZE,
	SAMPLED_CODE_PAGE_SIZE,
	SAMPLED_CGROUP,
	SAMPLED_PAYLOAD,
	SAMPLED_COLUMNS
};

enum {
	MOST_ELEMENTS = 64 /* of an array, that are fields */
};

/* A field of a tracepoint whose length or offset is in the raw data. */
struct varying_field {
	const struct trace_field *field;
	atomic_uint most_elements;
};

struct event_plan {
	const struct trace_layout *layout; /* NULL unless it is a tracepoint with a sound format */
	uint64_t least_size;		   /* of raw data that fits it */
	VEC(struct varying_field) varying;
	atomic_uint columns_met; /* a bit for each sampled_column */
	atomic_ullong misfits;	 /* samples whose raw data does not fit the format */
};

/* Zeroes make one without fields. Workers change only its atomics, its set and its variables. */
struct field_plan {
	const struct recording *recording;
	bool has_fields;
	VEC(struct event_plan) events;
	struct tracing_data tracing;
	VEC(struct trace_layout) layouts;
	struct pidx_error *trace_failure; /* why no format could be read */
	struct variables variables;
	struct shared_set code_addresses; /* address; binary: in the kernel, named by a text */
};

MUST struct pidx_error *field_plan_make(struct field_plan *plan, const struct recording *recording,
					const struct timeline *timeline, struct objects *objects);
void field_plan_deinit(struct field_plan *plan);
/* Once all samples are written: the schema, and what the text of tracepoints is made from. */
MUST struct pidx_error *field_plan_write(const struct field_plan *plan,
					 struct index_writer *writer);

static inline bool has_payloads(const struct attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW;
}

static inline uint32_t payload_column(uint32_t event)
{
	return SAMPLED_PAYLOAD + event;
}
