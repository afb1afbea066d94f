#include "output/csv/csv_cells.h"

/* Beyond RFC 4180: ClickHouse trims a bare cell, and reads \N as no value. */
static bool needs_csv_quotes(const char *text, size_t size)
{
	return size && (memchr(text, ',', size) || memchr(text, '"', size) || text[0] == ' ' ||
			text[0] == '\\' || text[size - 1] == ' ');
}

void csv_escaped(struct writer *writer, struct bytes escaped)
{
	struct text *out = &writer->sink.text;
	const char *text = (const char *)escaped.data;
	bool csv = writer->format->delimiter == ',';
	/* A cell that begins with the mark gets another, so that taking one off always gives the
	 * value. */
	bool marked = text[0] == '\'' || (escaped.size && strchr("=+-@", text[strspn(text, " ")]));
	bool quoted = csv ? marked || needs_csv_quotes(text, escaped.size) : text[0] == '"';

	if (quoted)
		text_putc(out, '"');
	if (marked)
		text_putc(out, '\'');
	for (const char *quote; quoted && (quote = strchr(text, '"')); text = quote + 1) {
		text_append(out, text, (size_t)(quote - text) + 1);
		text_putc(out, '"');
	}
	text_append(out, text, escaped.size - (size_t)(text - (const char *)escaped.data));
	if (quoted)
		text_putc(out, '"');
	text_putc(out, writer->format->delimiter);
}

/* The length of a name that needs no escape, mark or quotes, as most do; or else 0. */
static size_t length_if_bare(const char *raw)
{
	size_t length = 0;

	while (raw[length] > ',' && raw[length] <= '~')
		length++;
	return raw[length] || *raw == '-' || *raw == '=' || *raw == '@' || *raw == '\\' ? 0
											: length;
}

void csv_string(struct writer *writer, const char *raw)
{
	size_t length = length_if_bare(raw);

	if (!length) {
		csv_escaped(writer, names_escape(&writer->names, raw, ESCAPE_TERMINAL));
		return;
	}
	text_append(&writer->sink.text, raw, length);
	text_putc(&writer->sink.text, writer->format->delimiter);
}

void csv_number(struct writer *writer, uint64_t number)
{
	put_number(&writer->sink.text, number, 0);
	text_putc(&writer->sink.text, writer->format->delimiter);
}

void csv_typed(struct writer *writer, enum pidx_type type, struct pidx_value value)
{
	if (!value.missing && type == PIDX_TYPE_STRING) {
		csv_string(writer, value.string);
		return;
	}
	if (!value.missing)
		put_value(&writer->sink.text, type, value);
	text_putc(&writer->sink.text, writer->format->delimiter);
}

void csv_end_line(struct writer *writer)
{
	if (!writer->sink.text.failed)
		writer->sink.text.bytes[writer->sink.text.size - 1] = '\n';
	sink_drain(&writer->sink);
}
