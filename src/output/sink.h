/* Buffered output to a stream, and the pieces that all formats share. */
#pragma once

#include "base/text.h"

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

/* Right-aligned in `width` columns. These are many times faster than printf. */
void put_number(struct text *text, uint64_t number, size_t width);
void put_signed(struct text *text, int64_t number, size_t width);
/* `now` less `before`, which may need 65 bits. */
void put_change(struct text *text, uint64_t now, uint64_t before);
void put_hex(struct text *text, uint64_t number, size_t width, char filler);
/* `decimals` is at most 9. */
void put_seconds(struct text *text, uint64_t nanoseconds, unsigned decimals, size_t width);
/* With two decimals and without the sign; 0.00 of nothing. */
void put_percent(struct text *text, uint64_t part, uint64_t whole, size_t width);
/* A JSON string with its quotes, and before it some JSON as it is. */
void put_json(struct text *text, const char *before, const char *string);
/* The same for an array of the lines of `lines`. */
void put_json_lines(struct text *text, const char *before, const char *lines);
/* With a point before that many of its digits. */
void put_fixed(struct text *text, uint64_t number, unsigned decimals);
