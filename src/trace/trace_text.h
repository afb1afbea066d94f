/* The text that perf prints for a tracepoint's raw data. */
#pragma once

#include "base/text.h"
#include "trace/tracing_data.h"

struct kernel_names {
	/* The symbol at an address, which is moved to its start; empty if there is none. */
	struct bytes (*find)(const void *context, uint64_t *address);
	const void *context;
};

/* Zeroes make an empty one. */
struct trace_texts {
	struct text pool;
	VEC(size_t) starts; /* for each payload, of a terminated string in the pool */
};

void trace_texts_deinit(struct trace_texts *texts);
/*
 * From any thread. Where libtraceevent cannot print a format, the text is `name=value` for each
 * field. It is empty if the payload has no format.
 */
MUST struct pidx_error *trace_texts_make(const struct tracing_data *data, struct kernel_names names,
					 const struct bytes *payloads, size_t count,
					 struct trace_texts *out);
