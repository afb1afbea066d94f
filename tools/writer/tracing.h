/* The formats of tracepoints, and the tracing data that holds them. */
#pragma once

#include "writer/records.h"

/* Zeroes make one with only the common fields, which prints nothing. */
struct writer_format {
	struct buffer fields, printing; /* text */
	size_t end;			/* of the last field */
};

void format_deinit(struct writer_format *format);
/* Places a field such as "char comm[16]" after the last, and returns its offset. */
size_t format_add_field(struct writer_format *format, const char *declaration, size_t size,
			size_t alignment, bool is_signed);
/* As in `"ret=%d", REC->ret`. */
void format_set_printing(struct writer_format *format, const char *printing);
/* The common fields, with which a sample's raw data begins. */
void encode_common_fields(struct buffer *out, const struct stamp *stamp);
/* Each event that is a tracepoint, and is named SYSTEM:NAME, has the format of its number. */
void encode_tracing_data(struct buffer *out, const struct writer_event *events,
			 const struct writer_format *formats, size_t count, bool narrow);
