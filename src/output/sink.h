/* Buffered output to a stream. */
#pragma once

#include "output/digits.h"

#include <pidx/output.h>

struct sink {
	struct text text;
	FILE *stream; /* NULL if the text is only collected */
	int error_number;
};

#define SCOPED_SINK SCOPED(sink_deinit) struct sink

void sink_deinit(struct sink *sink);
/* Writes the text, past what the sink holds, and empties it. False once writing has failed. */
bool sink_write(struct sink *sink, struct text *text);

static inline void sink_flush(struct sink *sink)
{
	sink_write(sink, &sink->text);
}
/* Flushes, and reports what went wrong at any point. */
MUST struct pidx_error *sink_finish(struct sink *sink);

/* Call between lines. False once writing has failed, when there is no use in going on. */
static inline bool sink_drain(struct sink *sink)
{
	if (sink->text.size >= 1 << 18 && sink->stream)
		sink_flush(sink);
	return !sink->error_number && !sink->text.failed;
}

/* Each line of `lines` after `prefix`, escaped for a terminal. */
void put_lines(struct text *text, const char *prefix, const char *lines);
