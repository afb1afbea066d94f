#include "output/sink.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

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

static inline void put_digits(struct text *text, uint64_t number, unsigned decimals, size_t width)
{
	size_t length = 1;

	for (uint64_t rest = number; rest >= 10; rest /= 10)
		length++;
	length = decimals ? (length > decimals ? length : decimals + 1) + 1 : length;
	if (width > length)
		text_spaces(text, width - length);
	if (text->room - text->size <= length && !text_grow(text, length))
		return;
	char *start = text->bytes + text->size, *next = start + length;

	text->size += length;
	for (unsigned place = 0; next > start; place++, number /= 10) {
		if (decimals && place == decimals)
			*--next = '.';
		*--next = (char)('0' + number % 10);
	}
}

void put_number(struct text *text, uint64_t number, size_t width)
{
	put_digits(text, number, 0, width);
}

void put_signed(struct text *text, int64_t number, size_t width)
{
	if (number < 0)
		text_printf(text, "%*" PRId64, (int)width, number);
	else
		put_number(text, (uint64_t)number, width);
}

void put_change(struct text *text, uint64_t now, uint64_t before)
{
	text_append(text, "-", now < before);
	put_number(text, now < before ? before - now : now - before, 0);
}

void put_hex(struct text *text, uint64_t number, size_t width, char filler)
{
	size_t digits = 16 - (size_t)__builtin_clzll(number | 1) / 4,
	       length = width > digits ? width : digits;

	if (!text_grow(text, length))
		return;
	char *start = text->bytes + text->size;

	text->size += length;
	memset(start, filler, length);
	for (; digits; digits--, number >>= 4)
		start[--length] = "0123456789abcdef"[number & 15];
}

void put_fixed(struct text *text, uint64_t number, unsigned decimals)
{
	put_digits(text, number, decimals, 0);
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
