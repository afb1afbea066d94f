/* Tables as aligned text, laid out as `perf report --stdio -n` lays them out. */
#include "output/formats.h"

#include <inttypes.h>

/* A longer cell pushes the rest of its own line along, and not every line. */
enum {
	WIDEST_COLUMN = 60,
	SAMPLES_WIDTH = 12,
	HEADING_LINES = 4,
	FOOTER_LINES = 3
};

static const char *const titles[PIDX_KEYS] = { "Command", "Pid",	   "Tid",
					       "CPU",	  "Shared Object", "Symbol",
					       "Address", "Source:Line",   "Source File" };

struct layout {
	struct writer *writer;
	size_t widths[PIDX_KEYS];
	struct text raw;
};

static void layout_deinit(struct layout *layout)
{
	layout->writer->sink.text.failed |= layout->raw.failed;
	text_deinit(&layout->raw);
}

static void put_cell(struct layout *layout, const struct pidx_row *row, enum pidx_key key,
		     struct text *out)
{
	layout->raw.size = 0;
	if (key == PIDX_KEY_SYMBOL)
		text_puts(&layout->raw, row->in_kernel ? "[k] " : "[.] ");
	row_cell(row, key, &layout->raw);
	if (key == PIDX_KEY_SYMBOL && row->inlined)
		text_puts(&layout->raw, " (inlined)");
	if (key == PIDX_KEY_SYMBOL && row->detail)
		text_printf(&layout->raw, "  (%s)", row->detail);
	text_escape(out, text_string(&layout->raw), ESCAPE_TERMINAL);
}

static void measure(struct layout *layout, const struct pidx_row *rows, size_t count)
{
	const struct pidx_report *report = layout->writer->report;
	SCOPED_TEXT cell = { 0 };

	for (size_t column = 0; column < report->key_count; column++) {
		size_t *width = &layout->widths[column];

		*width = strlen(titles[report->keys[column]]);
		for (size_t i = 0; i < count && column + 1 < report->key_count; i++) {
			cell.size = 0;
			put_cell(layout, &rows[i], report->keys[column], &cell);
			size_t columns = text_columns(text_string(&cell));
			if (columns > *width && columns <= WIDEST_COLUMN)
				*width = columns;
		}
	}
}

static void put_heading(struct layout *layout, const struct pidx_table *table)
{
	const struct pidx_report *report = layout->writer->report;
	struct text *out = &layout->writer->sink.text;

	text_printf(out, "# Samples: %" PRIu64 " of event '", table->selected.samples);
	text_escape(out, table->event, ESCAPE_TERMINAL);
	text_printf(out, "', period %" PRIu64, table->selected.period);
	if (table->selected.samples != table->whole.samples) {
		text_puts(out, " (");
		put_percent(out, pidx_weigh(report, table->selected),
			    pidx_weigh(report, table->whole), 0);
		text_puts(out, "% of the whole)");
	}
	text_printf(out, "\n#\n# Overhead  %*s", SAMPLES_WIDTH, "Samples");
	for (size_t column = 0; column < report->key_count; column++)
		text_printf(out, "  %-*s", (int)layout->widths[column],
			    titles[report->keys[column]]);
	text_puts(out, "\n#\n");
}

static void put_row(struct layout *layout, const struct pidx_table *table,
		    const struct pidx_row *row)
{
	const struct pidx_report *report = layout->writer->report;
	struct text *out = &layout->writer->sink.text;
	size_t padding = 0;

	put_percent(out, pidx_weigh(report, row->weight), pidx_weigh(report, table->base), 9);
	text_putc(out, '%');
	put_number(out, row->weight.samples, 2 + SAMPLES_WIDTH);
	for (size_t column = 0; column < report->key_count; column++) {
		text_spaces(out, 2 + padding);
		size_t start = out->size;
		put_cell(layout, row, report->keys[column], out);
		size_t columns = column + 1 < report->key_count && !out->failed
					 ? text_columns(text_string(out) + start)
					 : 0;
		padding = layout->widths[column] > columns ? layout->widths[column] - columns : 0;
	}
	text_putc(out, '\n');
}

static void put_table(struct writer *writer, const struct pidx_table *table, size_t room)
{
	SCOPED(layout_deinit) struct layout layout = { .writer = writer };
	struct pidx_weight shown = { 0 };
	size_t count = 0, lines = 0;

	measure(&layout, table->rows, table->row_count < room ? table->row_count : room);
	put_heading(&layout, table);
	for (; count < table->row_count && lines < room && sink_drain(&writer->sink); count++) {
		const struct pidx_row *row = &table->rows[count];

		put_row(&layout, table, row);
		lines += 1 + (row->tree ? write_text_tree(writer, table, row->tree) : 0);
		shown.samples += row->weight.samples;
		shown.period += row->weight.period;
	}
	if (count == table->row_count && !table->rows_cut)
		return;
	text_printf(&writer->sink.text, "# %zu more rows hold ",
		    table->row_count - count + table->rows_cut);
	put_percent(&writer->sink.text,
		    pidx_weigh(writer->report, table->selected) - pidx_weigh(writer->report, shown),
		    pidx_weigh(writer->report, table->base), 0);
	text_puts(&writer->sink.text,
		  count < table->row_count ? "%; --limit 0 shows all\n" : "%\n");
}

void write_text_tables(struct writer *writer)
{
	const struct pidx_report *report = writer->report;
	size_t room = SIZE_MAX;

	if (writer->style->screen_lines && report->table_count) {
		room = writer->style->screen_lines / report->table_count;
		room = room > HEADING_LINES + FOOTER_LINES + 5 ? room - HEADING_LINES - FOOTER_LINES
							       : 5;
	}
	for (size_t i = 0; i < report->table_count; i++) {
		text_puts(&writer->sink.text, i ? "\n" : "");
		put_table(writer, &report->tables[i], room);
	}
}
