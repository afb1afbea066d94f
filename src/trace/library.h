/*
 * libtraceevent. It keeps its parser's state in globals, prints, and trusts what it is given, so
 * all of it is called in an isolated child, and nothing that it makes is freed.
 */
#pragma once

#include "base/on_demand.h"
#include "trace/tracing_data.h"

#include <traceevent/event-parse.h>

#define TRACE_FUNCTIONS(EACH)                                                                      \
	EACH(tep_alloc)                                                                            \
	EACH(tep_set_file_bigendian)                                                               \
	EACH(tep_set_local_bigendian)                                                              \
	EACH(tep_set_long_size)                                                                    \
	EACH(tep_set_function_resolver)                                                            \
	EACH(tep_parse_format)                                                                     \
	EACH(tep_parse_printk_formats)                                                             \
	EACH(tep_print_event)                                                                      \
	EACH(tep_register_print_function)                                                          \
	EACH(trace_seq_puts)                                                                       \
	EACH(trace_seq_init)                                                                       \
	EACH(trace_seq_reset)

struct trace_library {
	TRACE_FUNCTIONS(ON_DEMAND_MEMBER)
};

/* In the parent. */
MUST struct pidx_error *trace_library_load(struct trace_library *library);

enum format_part {
	FORMAT_FIELDS, /* so that a fault in the rest does not cost them */
	FORMAT_WHOLE
};

/* In the child. The event has a handle of its own. NULL if the library refuses the format. */
struct tep_event *trace_library_parse(const struct trace_library *library,
				      const struct tracing_data *data,
				      const struct trace_format *format, enum format_part part);
/* From "print fmt:" on; empty if there is none. */
struct bytes trace_format_printing(const struct trace_format *format);
