#include "output/sink.h"

#include <errno.h>
#include <math.h>

void sink_deinit(struct sink *sink)
{
	text_deinit(&sink->text);
}

void sink_flush(struct sink *sink)
{
	if (sink->text.size && !sink->error_number && !sink->text.failed &&
	    fwrite(sink->text.bytes, sink->text.size, 1, sink->stream) != 1)
		sink->error_number = errno;
	sink->text.size = 0;
}

struct pidx_error *sink_finish(struct sink *sink)
{
	sink_flush(sink);
	TRY(text_check(&sink->text));
	if (!sink->error_number && fflush(sink->stream))
		sink->error_number = errno;
	errno = sink->error_number;
	/* A reader that has seen enough is no failure. */
	return errno && errno != EPIPE ? error_system("cannot write the output") : NULL;
}

static void put_digits(struct text *text, uint64_t number, unsigned decimals, size_t width)
{
	char buffer[24], *end = buffer + sizeof(buffer), *start = end;

	for (unsigned place = 0; number || place <= decimals; place++, number /= 10) {
		if (decimals && place == decimals)
			*--start = '.';
		*--start = (char)('0' + number % 10);
	}
	size_t length = (size_t)(end - start);
	if (width > length)
		text_spaces(text, width - length);
	text_append(text, start, length);
}

void put_number(struct text *text, uint64_t number, size_t width)
{
	put_digits(text, number, 0, width);
}

void put_seconds(struct text *text, uint64_t nanoseconds, unsigned decimals, size_t width)
{
	for (unsigned place = decimals; place < 9; place++)
		nanoseconds /= 10;
	put_digits(text, nanoseconds, decimals, width);
}

void put_percent(struct text *text, uint64_t part, uint64_t whole, size_t width)
{
	put_digits(text, whole ? (uint64_t)llrint(10000 * (double)part / (double)whole) : 0, 2,
		   width);
}

void put_json(struct text *text, const char *before, const char *string)
{
	text_puts(text, before);
	text_putc(text, '"');
	text_escape(text, string, ESCAPE_JSON);
	text_putc(text, '"');
}

void put_json_lines(struct text *text, const char *before, const char *lines)
{
	SCOPED_TEXT line = { 0 };

	text_printf(text, "%s[", before);
	for (const char *next = lines, *end; *next; next = end + (*end != '\0')) {
		end = strchrnul(next, '\n');
		put_json(text, next == lines ? "" : ", ",
			 text_set(&line, "%.*s", (int)(end - next), next));
	}
	text_putc(text, ']');
	text->failed |= line.failed;
}
