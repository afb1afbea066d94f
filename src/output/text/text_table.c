/* Tables as aligned text, laid out as `perf report --stdio -n` lays them out. */
#include "output/text/text_table.h"

#include "output/rows.h"
#include "output/script/header.h"
#include "output/text/text_layout.h"
#include "output/text/text_parts.h"

#include <inttypes.h>

enum {
	HEADING_LINES = 4,
	FOOTER_LINES = 3,
	FOOTER_OF_TIMELINE = 4
};

static void put_summary(const struct pidx_report *report, const struct pidx_table *table,
			struct text *out)
{
	text_printf(out, "# Samples: %" PRIu64 " of event '", table->selected.samples);
	text_escape(out, table->event, ESCAPE_TERMINAL);
	text_puts(out, report->weight ? "', sum of " : "', ");
	if (report->has_intervals && !report->weight) {
		put_duration(out, table->selected.period);
	} else {
		text_escape(out, report->weight ? report->weight : "period", ESCAPE_TERMINAL);
		text_putc(out, ' ');
		if (report->weight && table->period_is_time)
			put_duration(out, table->selected.period);
		else
			put_number(out, table->selected.period, 0);
	}
	if (table->selected.samples != table->whole.samples) {
		text_puts(out, " (");
		put_percent(out, pidx_weigh(report, table->selected),
			    pidx_weigh(report, table->whole), 0);
		text_puts(out, "% of the whole)");
	}
	if (table->matched_series) {
		text_puts(out, "\n# Matched: ");
		put_percent(out, pidx_weigh(report, table->matched),
			    pidx_weigh(report, table->selected), 0);
		text_putc(out, '%');
	}
	if (report->compares && pidx_weigh(report, table->before))
		text_printf(out, "\n# %+.2f%% against the base's %" PRIu64 " samples%s",
			    100 * ((double)pidx_weigh(report, table->selected) /
					   (double)pidx_weigh(report, table->before) -
				   1),
			    table->before.samples,
			    report->has_intervals ? "" : "; ~ is within sampling noise");
	text_puts(out, "\n#\n");
}

/* As in perf, a separator within a cell becomes a full stop. */
static void put_separated(struct writer *writer, const char *cell, bool is_first)
{
	const char *separator = writer->style->separator;
	struct text *out = &writer->sink.text;

	text_puts(out, is_first ? "" : separator);
	for (const char *found; (found = strstr(cell, separator));
	     cell = found + strlen(separator)) {
		text_append(out, cell, (size_t)(found - cell));
		text_putc(out, '.');
	}
	text_puts(out, cell);
}

static void put_titles(struct writer *writer, const struct layout *layout)
{
	struct text *out = &writer->sink.text;
	size_t start = out->size, owed = 0;

	text_puts(out, writer->style->separator ? "# " : "");
	vec_each(column, &layout->columns) {
		struct bytes title =
			names_escape(&writer->names, column->schema->title, ESCAPE_TERMINAL);
		size_t width = text_columns((const char *)title.data),
		       padding = column->width > width ? column->width - width : 0,
		       beside = column->span - column->width;

		if (writer->style->separator) {
			put_separated(writer, (const char *)title.data,
				      column == layout->columns.at);
			continue;
		}
		text_spaces(out, owed + (column->is_name ? beside : padding));
		text_append(out, title.data, title.size);
		owed = column->is_name ? padding : beside;
	}
	text_puts(out, "\n#\n");
	if (!out->failed && layout->columns.count)
		out->bytes[start] = '#';
}

static const char *colour_of_change(enum pidx_type type, struct pidx_value value)
{
	bool has_grown = type == PIDX_TYPE_POINTS ? value.real > 0 : value.number > value.base;

	return has_grown ? "\033[31m" : "\033[32m";
}

static bool is_share(const struct pidx_column *schema, struct pidx_value value)
{
	return schema->type == PIDX_TYPE_PERCENT && !schema->dispensable && !value.missing;
}

/* These two return the spaces that the column still owes, if another follows. */
static size_t put_number_cell(struct writer *writer, const struct text_column *column,
			      const struct pidx_row *row, struct pidx_value value,
			      struct bytes cell)
{
	const struct pidx_column *schema = column->schema;
	struct text *out = &writer->sink.text;
	bool is_change = schema->subject == PIDX_SUBJECT_CHANGE,
	     is_coloured = is_change && writer->style->colour && !row->within_noise;

	if (is_share(schema, value)) {
		put_share(writer, value.number, value.base, column->width - 1);
	} else {
		text_puts(out, is_coloured ? colour_of_change(schema->type, value) : "");
		text_spaces(out, column->width > cell.size ? column->width - cell.size : 0);
		text_append(out, cell.data, cell.size);
		text_puts(out, is_coloured ? "\033[m" : "");
	}
	if (is_change && row->within_noise)
		text_puts(out, " ~");
	if (schema->subject != PIDX_SUBJECT_BAR)
		return is_change && !row->within_noise ? GAP : 0;
	if (!value.number)
		return GAP + BAR_WIDTH;
	text_spaces(out, GAP);
	return BAR_WIDTH - put_bar(out, value.number, column->highest, BAR_WIDTH);
}

/* The column begins at `used`. */
static size_t put_name_cell(struct writer *writer, const struct text_column *column,
			    struct bytes cell, size_t used, bool is_last)
{
	struct text *out = &writer->sink.text;
	size_t screen = writer->style->screen_columns;

	text_append(out, "  ", GAP);
	size_t start = out->size;

	if (column->schema->type != PIDX_TYPE_STRING && cell.size <= NARROWEST_NAME) {
		text_append(out, cell.data, cell.size);
		return column->width > cell.size ? column->width - cell.size : 0;
	}
	used = is_last || screen < column->width ? used + GAP : screen - column->width;
	if (column->schema->subject == PIDX_SUBJECT_FUNCTION)
		put_fitted_function(writer, cell, used);
	else
		put_fitted(writer, cell, used);
	size_t width = is_last || out->failed ? 0 : text_columns(text_string(out) + start);

	return column->width > width ? column->width - width : 0;
}

static void put_row(struct writer *writer, const void *context, const struct pidx_row *row)
{
	const struct layout *layout = context;
	const struct text_column *last = layout->columns.at + layout->columns.count - 1;
	size_t number = (size_t)(row - layout->table->rows), used = 0, owed = 0;
	struct text *cell = &writer->cell;

	vec_each(column, &layout->columns) {
		struct pidx_value value =
			pidx_table_cell(writer->report, layout->table, number, column->number);

		cell->size = 0;
		if (writer->style->separator || !is_share(column->schema, value))
			put_text_cell(writer, layout->table, number, column->schema, value, cell);
		if (writer->style->separator) {
			put_separated(writer, text_string(cell), column == layout->columns.at);
			continue;
		}
		if (owed)
			text_spaces(&writer->sink.text, owed);
		if (column->has_series)
			write_text_series(writer, row->series, layout->highest);
		used += column->span;
		owed = column->is_name
			       ? put_name_cell(writer, column, bytes_in_text(cell),
					       used - GAP - column->width, column == last)
			       : put_number_cell(writer, column, row, value, bytes_in_text(cell));
	}
	text_putc(&writer->sink.text, '\n');
	writer->sink.text.failed |= cell->failed;
}

static void put_rest(struct writer *writer, const struct pidx_table *table, size_t count)
{
	const struct pidx_report *report = writer->report;
	struct text *out = &writer->sink.text;
	uint64_t shown = 0;

	if (count == table->row_count && !table->rows_cut)
		return;
	text_printf(out, "# %zu more rows", table->row_count - count + table->rows_cut);
	for (size_t i = 0; i < count; i++)
		shown += pidx_weigh(report, table->rows[i].weight);
	if (!report->describes_index && !(report->compares && report->children) &&
	    !(report->search && report->view == PIDX_VIEW_TABLE)) {
		text_puts(out, " hold ");
		put_percent(out, pidx_weigh(report, table->selected) - shown,
			    pidx_weigh(report, table->base), 0);
		text_putc(out, '%');
	}
	text_puts(out, writer->style->screen_lines ? "; --limit 0 shows all\n" : "\n");
}

static void put_listing(struct writer *writer, const struct pidx_table *table,
			const struct pidx_row *row)
{
	if (table->listings)
		write_text_listing(writer, row, &table->listings[row - table->rows]);
}

static size_t rows_that_fit(const struct pidx_table *table, size_t room)
{
	size_t count = room == SIZE_MAX ? table->row_count : 0;

	for (size_t lines = 0; count < table->row_count && lines < room; count++, lines++)
		for (const struct pidx_branch *branch = table->rows[count].tree;
		     branch && lines < room; branch = pidx_branch_next(branch))
			lines += branch_lines(branch);
	return count;
}

static struct pidx_error *put_table(struct writer *writer, const struct pidx_table *table,
				    size_t room)
{
	SCOPED(layout_deinit) struct layout layout = { 0 };
	size_t count = rows_that_fit(table, room);
	bool has_comments = !writer->style->quiet;

	TRY(layout_init(&layout, writer, table, count));
	if (has_comments && !writer->report->describes_index)
		put_summary(writer->report, table, &writer->sink.text);
	if (has_comments)
		put_titles(writer, &layout);
	TRY(write_rows(writer, table, count,
		       (struct row_steps){ put_row, write_text_branches, put_listing }, &layout));
	if (!has_comments)
		return NULL;
	put_rest(writer, table, count);
	if (table->series && table->row_count)
		write_text_peak(writer, table, SHARE_WIDTH);
	if (table->advice)
		put_lines(&writer->sink.text, "# ", table->advice);
	return NULL;
}

struct pidx_error *write_text_tables(struct writer *writer)
{
	const struct pidx_report *report = writer->report;
	size_t room = SIZE_MAX, frame = HEADING_LINES + FOOTER_LINES +
					(report->bucket_count ? FOOTER_OF_TIMELINE : 0);

	TRY(names_init(&writer->names, report, NAME_IN_TREE,
		       report->graph_mode == PIDX_GRAPH_FOLDED ? ESCAPE_FOLDED : ESCAPE_TERMINAL));
	if (writer->style->header)
		put_script_header(report, &writer->sink.text);
	if (writer->style->screen_lines && report->table_count) {
		room = writer->style->screen_lines / report->table_count;
		room = room > frame + 5 ? room - frame : 5;
	}
	for (size_t i = 0; i < report->table_count; i++) {
		text_puts(&writer->sink.text, i ? "\n" : "");
		TRY(put_table(writer, &report->tables[i], room));
	}
	return NULL;
}
