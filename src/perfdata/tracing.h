/* The tracing data that a recording of tracepoints carries. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"

/* Appends "system:name" of the tracepoint with this id, or nothing. */
void tracing_name(struct bytes tracing_data, uint64_t id, struct text *out);
