#include "output/text/text_cells.h"

#include "base/shorten.h"

#include <math.h>

static void put_string(const struct pidx_column *column, const struct pidx_row *row,
		       struct pidx_value value, struct text *out)
{
	bool is_function = column->subject == PIDX_SUBJECT_FUNCTION;

	if (is_function)
		text_puts(out, row->in_kernel ? "[k] " : "[.] ");
	text_escape(out, cell_string(column, row, value), ESCAPE_TERMINAL);
	if (is_function && row->inlined)
		text_puts(out, INLINED_MARK);
	if (is_function && row->detail) {
		text_puts(out, "  (");
		text_escape(out, row->detail, ESCAPE_TERMINAL);
		text_putc(out, ')');
	}
}

void put_text_cell(struct writer *writer, const struct pidx_table *table, size_t row,
		   const struct pidx_column *column, struct pidx_value value, struct text *out)
{
	if (value.missing) {
		text_putc(out, '-');
		return;
	}
	switch (column->type) {
	case PIDX_TYPE_STRING:
		put_string(column, &table->rows[row], value, out);
		return;
	case PIDX_TYPE_PERCENT:
		put_percent(out, value.number, value.base, 0);
		text_putc(out, '%');
		return;
	case PIDX_TYPE_POINTS:
		text_printf(out, "%+.2f pt", value.real);
		return;
	case PIDX_TYPE_REAL:
		if (column->subject == PIDX_SUBJECT_DURATION)
			put_duration(out, value.real < 0x1p64 ? (uint64_t)round(value.real)
							      : UINT64_MAX);
		else
			text_printf(out,
				    value.real != 0 && fabs(value.real) < 0.1 ? "%.3g" : "%.2f",
				    value.real);
		return;
	case PIDX_TYPE_CHANGE:
		put_amount_changed(writer->report, table, value.number, value.base, out);
		return;
	case PIDX_TYPE_BOOLEAN:
		text_puts(out, value.number ? "yes" : "no");
		return;
	case PIDX_TYPE_DURATION:
		put_duration(out, value.number);
		return;
	default:
		break;
	}
	if (column->type == PIDX_TYPE_TIME && writer->style->nanoseconds)
		put_seconds(out, value.number, 9, 0);
	else if (column->subject == PIDX_SUBJECT_DURATION)
		put_duration(out, value.number);
	else if (column->type == PIDX_TYPE_UNSIGNED && column->subject == PIDX_SUBJECT_WEIGHT)
		put_amount(writer->report, table, value.number, out);
	else
		put_value(out, column->type, value);
}

size_t put_bar(struct text *out, uint64_t part, uint64_t most, size_t width)
{
	static const char *const tips[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	size_t eighths = part ? (size_t)ceil(8 * (double)width * ((double)part / (double)most)) : 0;

	for (size_t i = 0; i < eighths / 8; i++)
		text_puts(out, "█");
	text_puts(out, tips[eighths % 8]);
	return (eighths + 7) / 8;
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

static size_t room_beside(const struct writer *writer, size_t used)
{
	size_t columns = writer->style->screen_columns;

	if (!columns)
		return SIZE_MAX;
	return columns > used + NARROWEST_NAME ? columns - used : NARROWEST_NAME;
}

void put_fitted(struct writer *writer, struct bytes escaped, size_t used)
{
	size_t room = room_beside(writer, used);

	if (escaped.size <= room)
		text_append(&writer->sink.text, escaped.data, escaped.size);
	else
		shorten_text((const char *)escaped.data, room, &writer->sink.text);
}

/* What follows a function's name: that it is inlined, and what tells it from a namesake. */
static const char *marks_of(const char *name)
{
	const char *marks = strstr(name, INLINED_MARK);

	marks = marks ? marks : strstr(name, "  (");
	return marks ? marks : name + strlen(name);
}

void put_fitted_function(struct writer *writer, struct bytes escaped, size_t used)
{
	struct text *out = &writer->sink.text;
	size_t room = room_beside(writer, used);
	const char *whole = (const char *)escaped.data;

	if (escaped.size <= room || text_columns(whole) <= room) {
		text_append(out, escaped.data, escaped.size);
		return;
	}
	SCOPED_TEXT name = { 0 }, marks = { 0 };
	size_t mode = starts_with(whole, "[.] ") || starts_with(whole, "[k] ") ? strlen("[.] ") : 0;
	const char *end = marks_of(whole + mode);
	const char *detail = strstr(end, "  (");

	text_append(out, whole, mode);
	room -= mode;
	text_append(&name, whole + mode, (size_t)(end - whole) - mode);
	if (detail)
		text_printf(&marks, "%.*s%s", (int)(detail - end) + 3, end, path_base(detail + 3));
	else
		text_puts(&marks, end);
	size_t for_marks = text_columns(text_string(&marks)), start = out->size;

	shorten_name(text_string(&name), room - (for_marks < room / 2 ? for_marks : room / 2), out);
	if (!out->failed)
		shorten_text(text_string(&marks), room - text_columns(text_string(out) + start),
			     out);
	out->failed |= name.failed || marks.failed;
}
