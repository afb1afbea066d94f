#include "output/sink.h"

#include <errno.h>

void sink_deinit(struct sink *sink)
{
	text_deinit(&sink->text);
}

bool sink_write(struct sink *sink, struct text *text)
{
	sink->text.failed |= text->failed;
	if (text->size && !sink->error_number && !sink->text.failed &&
	    fwrite(text->bytes, text->size, 1, sink->stream) != 1)
		sink->error_number = errno;
	text->size = 0;
	return !sink->error_number && !sink->text.failed;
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

void put_lines(struct text *text, const char *prefix, const char *lines)
{
	SCOPED_TEXT line = { 0 };

	for (const char *next = lines, *end; *next; next = end + (*end != '\0')) {
		end = strchrnul(next, '\n');
		text_puts(text, prefix);
		text_escape(text, text_set(&line, "%.*s", (int)(end - next), next),
			    ESCAPE_TERMINAL);
		text_putc(text, '\n');
	}
	text->failed |= line.failed;
}
