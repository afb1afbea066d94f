/* The text that perf prints for a tracepoint's raw data. */
#pragma once

#include "base/isolated.h"
#include "trace/library.h"

struct kernel_names {
	/* The symbol at an address, which is moved to its start; empty if there is none. */
	struct bytes (*find)(const void *context, uint64_t *address);
	const void *context;
};

/* Zeroes make an empty one. */
struct trace_texts {
	struct text pool;
	VEC(size_t) starts; /* for each payload, of a terminated string in the pool */
	bool had_fault;	    /* then one payload may have cost others of its format their text */
};

/* For one thread at a time. Zeroes but for the first two, which must stay as they are. */
struct trace_printer {
	const struct tracing_data *data;
	struct kernel_names names;
	struct trace_library library;
	struct isolated_child child;
	struct parsed_formats *parsed; /* only in the child */
};

void trace_printer_deinit(struct trace_printer *printer);

void trace_texts_deinit(struct trace_texts *texts);
/*
 * Where libtraceevent cannot print a format, the text is `name=value` for each
 * field. It is empty if the payload has no format.
 */
MUST struct pidx_error *trace_texts_make(struct trace_printer *printer,
					 const struct bytes *payloads, size_t count,
					 struct trace_texts *out);
