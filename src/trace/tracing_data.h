/* The tracing data that a recording of tracepoints carries: a container of their formats. */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"

/* The file `format` of a tracepoint, as the kernel wrote it. */
struct trace_format {
	uint64_t id;
	const char *system;
	struct bytes name, text;
};

/* It points into the bytes that it was read from. Zeroes make an empty one. */
struct tracing_data {
	bool big_endian;
	unsigned long_size;
	VEC(struct trace_format) formats; /* by id */
	struct bytes printk_formats;
};

void tracing_data_deinit(struct tracing_data *data);
/* Of damaged data, it takes the formats that come before the damage. */
MUST struct pidx_error *tracing_data_read(struct bytes bytes, struct tracing_data *out);
/* NULL if there is none. */
const struct trace_format *tracing_data_find(const struct tracing_data *data, uint64_t id);

static inline bool tracing_data_swaps(const struct tracing_data *data)
{
	return data->big_endian != HOST_BIG_ENDIAN;
}

/* A tracepoint's raw data begins with the id of its format. 0 if it is too short for that. */
static inline uint64_t payload_id(const struct tracing_data *data, struct bytes payload)
{
	return payload.size < 2 ? 0 : load_u16(payload.data, tracing_data_swaps(data));
}
