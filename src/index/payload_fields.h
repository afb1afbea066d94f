/* Taking a tracepoint's fields, or its whole raw data, out of a block's stored payloads. */
#pragma once

#include "base/arena.h"
#include "index/payload_format.h"
#include "trace/layout.h"

/* Where a field, or one element of it, lies in raw data. */
struct payload_field {
	uint32_t offset, size, element;
	uint32_t element_size; /* 0 stands for all of the raw data */
	enum trace_place place;
	bool is_big_endian;
};

/* The values of one column of a block. Zeroes make an empty one. */
struct column_values {
	vec_u64 numbers;	 /* in the order of the rows. Those of strings are among `items` */
	VEC(bool) lacks;	 /* empty, or by payload: it gives no number */
	VEC(struct bytes) items; /* a string may end earlier, with a zero */
	struct arena arena;
};

void column_values_deinit(struct column_values *values);
/* `out` is empty. Signed numbers come with their sign extended. */
MUST struct pidx_error *payloads_read(const struct payloads *payloads,
				      const struct payload_field *field, enum field_coding coding,
				      struct column_values *out);
