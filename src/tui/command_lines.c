#include "tui/command_lines.h"

enum {
	END_OF_LINE = 2, /* a quote and a backslash */
	ESCAPED_BYTE = sizeof("'$'\\xNN''") - 1
};

static bool is_showable(char byte)
{
	return byte >= ' ' && byte <= '~';
}

/* Of what must stay on one line. */
static size_t piece_length(const char *next, bool in_quotes)
{
	return !in_quotes && *next == '\\' && next[1] ? 2 : 1;
}

static size_t word_length(const char *word)
{
	bool in_quotes = false;
	const char *next = word;

	while (*next && (in_quotes || *next != ' ')) {
		size_t length = piece_length(next, in_quotes);

		in_quotes ^= *next == '\'';
		next += length;
	}
	return (size_t)(next - word);
}

void command_fold(const char *command, size_t columns, struct text *out)
{
	size_t start = out->size, room = columns - END_OF_LINE;
	bool in_quotes = false;

	for (const char *next = command; *next;) {
		size_t length = piece_length(next, in_quotes), used = out->size - start;
		size_t needed = is_showable(*next) ? length : ESCAPED_BYTE;

		/* A word is parted only if no line holds it. */
		if (!in_quotes && next > command && next[-1] == ' ' && word_length(next) <= room)
			needed = word_length(next) > needed ? word_length(next) : needed;
		if (used && used + needed > room) {
			text_puts(out, in_quotes ? "'\\\n" : "\\\n");
			start = out->size;
			text_puts(out, in_quotes ? "'" : "");
		}
		if (is_showable(*next))
			text_append(out, next, length);
		else
			text_printf(out, "'$'\\x%02x''", (unsigned char)*next);
		in_quotes ^= *next == '\'';
		next += length;
	}
	text_putc(out, '\n');
}
