/* Single values, as more than one format writes them. */
#include "output/formats.h"
#include "query/table/file_names.h"

static void put_time(const struct writer *writer, uint64_t time, struct text *out)
{
	if (time < PIDX_NO_TIME)
		put_seconds(out, time, time % 1000 ? 9 : 6, 0);
	else if (writer->style->format <= PIDX_FORMAT_JSON)
		text_puts(out, writer->style->format == PIDX_FORMAT_JSON ? "null" : "-");
}

/* Without a symbol, a row's detail is its binary's path. JSON has a member for that. */
static const char *dso_cell(const struct writer *writer, const struct pidx_row *row)
{
	return row->detail && writer->style->format != PIDX_FORMAT_JSON &&
			       !has_key(writer->report, PIDX_KEY_SYMBOL)
		       ? row->detail
		       : row->dso;
}

bool row_cell(const struct writer *writer, const struct pidx_row *row, enum pidx_key key,
	      struct text *out)
{
	switch (key) {
	case PIDX_KEY_PID:
	case PIDX_KEY_TID:
	case PIDX_KEY_CPU:
		put_signed(out,
			   key == PIDX_KEY_PID	 ? row->pid
			   : key == PIDX_KEY_TID ? row->tid
						 : row->cpu,
			   0);
		return true;
	case PIDX_KEY_TIME:
		put_time(writer, row->time, out);
		return true;
	case PIDX_KEY_SRCLINE:
	case PIDX_KEY_SRCFILE:
		text_puts(out, *row->file ? report_file_name(writer->report, row->file) : "??");
		if (key == PIDX_KEY_SRCLINE) {
			text_putc(out, ':');
			put_number(out, row->line, 0);
		}
		return false;
	case PIDX_KEY_ADDR:
		text_puts(out, "0x");
		put_hex(out, row->address, 16, '0');
		return false;
	case PIDX_KEY_DSO:
		text_puts(out, dso_cell(writer, row));
		return false;
	default:
		text_puts(out, key == PIDX_KEY_COMM   ? row->comm
			       : key == PIDX_KEY_HOST ? row->host
						      : row->symbol);
		return false;
	}
}

/* As in perf: the first fork is of the row, and later ones are of the stacks that go on. */
uint64_t branch_base(const struct pidx_report *report, const struct pidx_table *table,
		     const struct pidx_branch *branch)
{
	const struct pidx_branch *parent = branch->parent;

	if (report->graph_mode != PIDX_GRAPH_FRACTAL)
		return pidx_weigh(report, table->base);
	if (!parent || !parent->parent)
		return pidx_weigh(report, (parent ? parent : branch)->total);
	return pidx_weigh(report, parent->total) - pidx_weigh(report, parent->self);
}

void put_share(struct writer *writer, uint64_t part, uint64_t whole, size_t width)
{
	struct text *out = &writer->sink.text;
	double percent = writer->style->colour && whole ? 100 * (double)part / (double)whole : 0;

	if (percent >= 0.5)
		text_puts(out, percent >= 5 ? "\033[31m" : "\033[32m");
	put_percent(out, part, whole, width);
	text_puts(out, percent >= 0.5 ? "%\033[m" : "%");
}

static bool continues_character(uint8_t byte)
{
	return (byte & 0xc0) == 0x80;
}

/* No character takes more columns than bytes, so cutting by bytes is enough. */
void put_fitted(struct writer *writer, struct bytes escaped, size_t used)
{
	struct text *out = &writer->sink.text;
	size_t columns = writer->style->screen_columns,
	       room = columns > used + NARROWEST_NAME ? columns - used : NARROWEST_NAME;

	if (!columns || escaped.size <= room || text_columns((const char *)escaped.data) <= room) {
		text_append(out, escaped.data, escaped.size);
		return;
	}
	/* A name's own end says the most, so the mark after it takes its room from the start. */
	size_t mark =
		ends_with((const char *)escaped.data, INLINED_MARK) ? strlen(INLINED_MARK) : 0;
	size_t head = (room - 3 - mark) / (mark ? 3 : 2), tail = escaped.size - (room - 3 - head);

	while (head && continues_character(escaped.data[head]))
		head--;
	while (tail < escaped.size && continues_character(escaped.data[tail]))
		tail++;
	text_append(out, escaped.data, head);
	text_puts(out, "...");
	text_append(out, escaped.data + tail, escaped.size - tail);
}

/* Beyond RFC 4180: ClickHouse trims a bare cell, and reads \N as no value. */
static bool needs_csv_quotes(const char *text, size_t size)
{
	return size && (memchr(text, ',', size) || memchr(text, '"', size) || text[0] == ' ' ||
			text[0] == '\\' || text[size - 1] == ' ');
}

void put_field(struct writer *writer, struct bytes escaped)
{
	struct text *out = &writer->sink.text;
	const char *text = (const char *)escaped.data;
	bool csv = writer->style->format == PIDX_FORMAT_CSV;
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
}

void put_raw_field(struct writer *writer, const char *raw)
{
	struct text *escaped = &writer->names.escaped;

	escaped->size = 0;
	text_escape(escaped, raw, ESCAPE_TERMINAL);
	put_field(writer, bytes_in_text(escaped));
	text_putc(&writer->sink.text, delimiter(writer));
}
